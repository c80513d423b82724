import { trace } from '@opentelemetry/api';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { printToStderr } from './output.ts';

/** A wide tree ends thousands of spans at once, and the default queue would drop them. */
const MAX_QUEUED_SPANS = 100_000;

/** Sends spans to the collector that the usual `OTEL_` variables name. Returns a function that sends the last ones. */
export async function startSpanExport(env: NodeJS.ProcessEnv): Promise<() => Promise<void>> {
  const protocol = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || 'http/json';
  if (protocol !== 'http/json' && protocol !== 'http/protobuf') {
    const fix = "Set OTEL_EXPORTER_OTLP_PROTOCOL to http/json or http/protobuf, and use the collector's HTTP port.";
    throw new BrieftreeError('bad-usage', `Spans cannot be sent over ${protocol}. ${fix}`);
  }
  // Given an address that it cannot read, the exporter would send to its default one.
  const name = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT
    ? 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT'
    : 'OTEL_EXPORTER_OTLP_ENDPOINT';
  const endpoint = env[name]?.trim() ?? '';
  if (!/^https?:\/\//i.test(endpoint) || !URL.canParse(endpoint)) {
    printToStderr(`Warning: no spans are sent, since ${name} is not an http:// or https:// address.`);
    return async () => {};
  }
  const { OTLPTraceExporter } = await (protocol === 'http/json'
    ? import('@opentelemetry/exporter-trace-otlp-http')
    : import('@opentelemetry/exporter-trace-otlp-proto'));
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'brieftree' }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter(), maxQueueSize: MAX_QUEUED_SPANS })],
  });
  trace.setGlobalTracerProvider(provider);
  return () =>
    provider.shutdown().catch((error) => printToStderr(`Warning: spans could not be sent: ${getErrorMessage(error)}`));
}
