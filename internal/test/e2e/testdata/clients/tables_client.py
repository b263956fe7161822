"""Creates and fills tables through the URL that is its argument, as pandas, SQLAlchemy and Alembic do."""

import pathlib
import sys
import tempfile

import alembic.command
import alembic.config
import pandas as pd
import sqlalchemy as sa
from sqlalchemy import orm

MIGRATION_ENVIRONMENT = """
from alembic import context

with context.config.attributes["engine"].connect() as conn:
    context.configure(connection=conn)
    with context.begin_transaction():
        context.run_migrations()
"""

MIGRATION = """
import sqlalchemy as sa
from alembic import context, op

revision, down_revision = "first", None

def upgrade():
    hosts = op.create_table("hosts", sa.Column("id", sa.Integer, primary_key=True), sa.Column("name", sa.Text))
    op.create_index("hosts_name", "hosts", ["name"])
    op.bulk_insert(hosts, [{"id": 1, "name": "db-1"}, {"id": 2, "name": "db-2"}])
    op.add_column("hosts", sa.Column("port", sa.Integer, nullable=False, server_default="5432"))
    op.create_index("hosts_address", "hosts", ["name", "port"], unique=True)
    if context.config.attributes["fails"]:
        op.execute("SELECT 1 / (count(*) - 2) FROM hosts")

def downgrade():
    op.drop_table("hosts")
"""


def show(engine: sa.Engine, *tables: str) -> None:
    print(sorted(sa.inspect(engine).get_table_names()))
    with engine.connect() as conn:
        for table in tables:
            print(table, conn.execute(sa.text(f"SELECT * FROM {table} ORDER BY 1, 2")).all())


def with_pandas(engine: sa.Engine) -> None:
    frame = pd.DataFrame({"host": ["a", None], "load": [0.1, 2.5], "up": [True, False]})
    frame["seen"] = pd.to_datetime(["2026-03-05 10:00", "2026-03-06 11:30"])
    frame.to_sql("frame", engine)
    try:
        frame.to_sql("frame", engine, if_exists="fail")
    except ValueError as error:
        print(error)
    frame.to_sql("frame", engine, if_exists="append", method="multi")
    show(engine, "frame")
    frame[["load", "host"]].to_sql("frame", engine, if_exists="replace", index=False, chunksize=1)
    with engine.connect() as conn, conn.begin() as transaction:
        frame.to_sql("frame", conn, if_exists="replace")
        transaction.rollback()
    show(engine, "frame")


class Base(orm.DeclarativeBase):
    pass


class User(Base):
    __tablename__ = "users"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    name: orm.Mapped[str] = orm.mapped_column(sa.String(30), unique=True)


def with_sqlalchemy(engine: sa.Engine) -> None:
    notes = sa.Table("notes", Base.metadata, sa.Column("user_id", sa.Integer, index=True), sa.Column("body", sa.Text))
    with engine.begin() as conn, orm.Session(conn) as session:
        Base.metadata.create_all(conn)
        users = [User(name="ann"), User(name="bo")]
        session.add_all(users)
        session.flush()
        conn.execute(notes.insert(), [{"user_id": user.id, "body": user.name.upper()} for user in users])
        show(engine)
    try:
        with engine.begin() as conn:
            conn.execute(sa.insert(User), {"name": "ann"})
    except sa.exc.IntegrityError as error:
        print(type(error.orig).__name__)
    show(engine, "users", "notes")
    Base.metadata.drop_all(engine)


def with_alembic(engine: sa.Engine, folder: pathlib.Path) -> None:
    (folder / "versions").mkdir()
    (folder / "env.py").write_text(MIGRATION_ENVIRONMENT)
    (folder / "versions" / "first.py").write_text(MIGRATION)
    config = alembic.config.Config(attributes={"engine": engine, "fails": True})
    config.set_main_option("script_location", str(folder))
    try:
        alembic.command.upgrade(config, "head")
    except sa.exc.DataError:
        show(engine)
    config.attributes["fails"] = False
    for move, target in [
        (alembic.command.upgrade, "head"),
        (alembic.command.downgrade, "base"),
        (alembic.command.upgrade, "head"),
    ]:
        move(config, target)
        show(engine, "alembic_version, (SELECT 0) zero")
    show(engine, "hosts")


def main() -> None:
    engine = sa.create_engine(sys.argv[1].replace("postgres:", "postgresql+psycopg:"))
    with_pandas(engine)
    with_sqlalchemy(engine)
    with tempfile.TemporaryDirectory() as folder:
        with_alembic(engine, pathlib.Path(folder))


if __name__ == "__main__":
    main()
