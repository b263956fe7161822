// Sends one warning with each of Node's shippers, to the web address that is the argument.
const { Client } = require("@elastic/elasticsearch");
const { resourceFromAttributes } = require("@opentelemetry/resources");
const { LoggerProvider, SimpleLogRecordProcessor } = require("@opentelemetry/sdk-logs");
const pino = require("pino");

const address = process.argv[2];
const base = `${address}/ingest/logs`;

async function main() {
  for (const kind of ["http", "proto", "grpc"]) {
    const { OTLPLogExporter } = require(`@opentelemetry/exporter-logs-otlp-${kind}`);
    const exporter = new OTLPLogExporter({ url: kind === "grpc" ? address : `${base}/v1/logs` });
    const provider = new LoggerProvider({
      resource: resourceFromAttributes({ "service.name": "shop" }),
      processors: [new SimpleLogRecordProcessor(exporter)],
    });
    provider.getLogger("test").emit({ severityNumber: 13, body: `otlp ${kind}`, attributes: { order: 7 } });
    await provider.shutdown();
  }

  const elastic = new Client({ node: base, compression: true });
  const document = (message) => ({ "@timestamp": new Date(), log: { level: "warn" }, service: { name: "shop" }, message, order: 7 });
  await elastic.info();
  await elastic.index({ index: "app", document: document("elastic index") });
  const sent = await elastic.helpers.bulk({ datasource: [document("elastic bulk")], onDocument: () => ({ create: { _index: "app" } }) });
  if (sent.successful !== 1) throw new Error(JSON.stringify(sent));

  const loki = pino.transport({ target: require.resolve("pino-loki"), options: { host: `${base}/`, batching: false, labels: { app: "shop" } } });
  pino(loki).warn({ order: 7 }, "pino");
  await new Promise((resolve) => loki.once("ready", resolve));
  await new Promise((resolve) => setTimeout(resolve, 1000)); // the transport does not tell when it has sent
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
