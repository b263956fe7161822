import java.sql.*;
import java.time.*;

/** Reads and binds times through each JDBC URL that is an argument, in the JVM's zone, and prints what it sees. */
public class JdbcZone {
    public static void main(String[] urls) throws SQLException {
        for (String url : urls) {
            System.out.println("-- connection");
            try (Connection connection = DriverManager.getConnection(url);
                 PreparedStatement query = connection.prepareStatement("SELECT current_setting('TimeZone'), event_time, event_time::text,"
                     + " date_trunc('day', event_time), event_time::timestamp, event_time - '2026-03-08Z', '01/02/03'::date"
                     + " FROM logs WHERE event_time >= ? AND event_time::date = ? ORDER BY id LIMIT 1")) {
                for (int run = 0; run < 7; run++) { // the last two are in binary
                    query.setTimestamp(1, Timestamp.valueOf("2026-03-10 05:4" + run + ":00"));
                    query.setObject(2, LocalDate.of(2026, 3, 10));
                    try (ResultSet row = query.executeQuery()) {
                        row.next();
                        System.out.println(String.join("|", row.getString(1), row.getTimestamp(2).toInstant().toString(), row.getString(3),
                            row.getTimestamp(4).toString(), row.getTimestamp(5).toString(), row.getObject(6).toString(), row.getDate(7).toString()));
                    }
                }
            }
        }
    }
}
