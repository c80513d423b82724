import { type Attributes, context, type Span, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { ROOT } from '../boundary/ids.ts';
import type { Message } from '../boundary/message.ts';
import type { Usage } from '../boundary/usage.ts';
import type { Blobs } from '../journal/blobs.ts';
import type { EventOfType, RunEvent } from '../journal/events.ts';
import { loadTranscript } from '../journal/transcripts.ts';
import { splitModelId } from '../models/choose.ts';
import { loadMessages } from '../prompts/messages.ts';

/** The provider names of OpenTelemetry's GenAI conventions, for the model prefixes that differ from them. */
const PROVIDER_NAMES = new Map([
  ['google', 'gcp.gemini'],
  ['vertex', 'gcp.vertex_ai'],
  ['bedrock', 'aws.bedrock'],
  ['azure', 'azure.ai.openai'],
]);

interface AgentSpans {
  span: Span;
  model: string;
  /** The spans of the agent's calls in flight. A tool call is keyed by its call id, and the model call by undefined. */
  open: Map<string | undefined, Span>;
  repliedAt?: number;
}

/**
 * Records a run's events as OpenTelemetry spans, nested as the tree is. It does nothing if the application has no
 * tracer.
 */
export class SpanRecorder {
  readonly #tracer = trace.getTracer('brieftree');
  readonly #context = context.active();
  /** The store of prompts and results. It is set only if the user asked for spans to include them. */
  readonly #content: Blobs | undefined;
  readonly #agents = new Map<string, AgentSpans>();
  readonly #pendingEnds: Promise<void>[] = [];
  #run: Span | undefined;

  constructor(blobs: Blobs, env: Record<string, string | undefined>) {
    const wanted = /^(true|span_only|span_and_event)$/i.test(
      env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? '',
    );
    this.#content = wanted ? blobs : undefined;
  }

  handleEvent(event: RunEvent): void {
    if (event.type === 'run.started') {
      const attributes = { 'gen_ai.workflow.name': event.name };
      this.#run = this.#startSpan(undefined, event, { operation: 'invoke_workflow', subject: event.name, attributes });
    }
    if (!this.#run?.isRecording()) return;
    if (event.type === 'run.ended') {
      this.#run.setAttributes({ 'brieftree.status': event.status, ...buildCostAttributes(event.usage) });
      endSpan(this.#run, event.at, event.status === 'failed' ? (event.cause?.code ?? 'failed') : undefined);
    } else if (event.type === 'boundary.started') this.#startAgent(event);
    else if ('boundaryId' in event) {
      const agent = this.#agents.get(event.boundaryId);
      if (agent) this.#handleAgentEvent(agent, event);
    }
  }

  /** Waits for spans whose content is still loading, then ends any span that an error left open. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#pendingEnds);
    for (const { span, open } of this.#agents.values()) for (const one of [...open.values(), span]) one.end();
    if (this.#run?.isRecording()) endSpan(this.#run, Date.now(), 'interrupted');
  }

  #startAgent(event: EventOfType<'boundary.started'>): void {
    const { boundaryId, parentId, agentType = 'sub-agent', model, attempt } = event;
    const parent = boundaryId === ROOT ? this.#run : this.#agents.get(parentId ?? ROOT)?.span;
    const attributes = {
      ...buildModelAttributes(model),
      'gen_ai.agent.name': agentType,
      'brieftree.boundary.id': boundaryId,
      'brieftree.boundary.attempt': attempt,
    };
    const span = this.#startSpan(parent, event, { operation: 'invoke_agent', subject: agentType, attributes });
    this.#agents.set(boundaryId, { span, model, open: new Map() });
  }

  #handleAgentEvent(agent: AgentSpans, event: RunEvent): void {
    const take = (key?: string): Span | undefined => {
      const span = agent.open.get(key);
      agent.open.delete(key);
      return span;
    };
    switch (event.type) {
      case 'call.started': {
        const attributes = {
          ...buildModelAttributes(event.model ?? agent.model),
          'gen_ai.request.max_tokens': event.worst.outputTokens,
        };
        const subject = attributes['gen_ai.request.model'];
        agent.open.set(undefined, this.#startSpan(agent.span, event, { operation: 'chat', subject, attributes }));
        break;
      }
      case 'call.failed':
        endSpan(take(), event.at, 'model');
        break;
      case 'call.ended':
        agent.repliedAt = event.at;
        this.#endWithContent(take()?.setAttributes(buildReplyAttributes(event)), event, (blobs) =>
          loadMessageAttributes(blobs, event),
        );
        break;
      case 'tool.started':
        agent.open.set(event.callId, this.#startTool(agent, event));
        break;
      case 'tool.ended': {
        // A `delegate` call or a refused call has no `tool.started` event, so its span starts at the model's reply.
        const span = take(event.callId) ?? this.#startTool(agent, { ...event, at: agent.repliedAt ?? event.at });
        this.#endWithContent(span, event, async (blobs) => ({
          'gen_ai.tool.call.result': (await blobs.get(event.output)).text,
        }));
        break;
      }
      case 'return.checked': {
        const refusedBy = event.checks.filter(({ faults }) => faults.length > 0).map(({ name }) => name);
        if (refusedBy.length > 0) agent.span.addEvent('brieftree.return.refused', { checks: refusedBy }, event.at);
        break;
      }
      case 'boundary.ended': {
        const { outcome } = event;
        for (const span of agent.open.values()) endSpan(span, event.at, 'cancelled');
        agent.span.setAttributes({ 'brieftree.status': outcome.status, ...buildCostAttributes(outcome.usage) });
        endSpan(agent.span, event.at, outcome.status === 'failed' ? outcome.cause.code : undefined);
        this.#agents.delete(event.boundaryId);
        break;
      }
    }
  }

  #startTool(agent: AgentSpans, event: EventOfType<'tool.started' | 'tool.ended'>): Span {
    const attributes = { 'gen_ai.tool.name': event.tool, 'gen_ai.tool.call.id': event.callId };
    return this.#startSpan(agent.span, event, { operation: 'execute_tool', subject: event.tool, attributes });
  }

  #startSpan(
    parent: Span | undefined,
    { runId, at }: RunEvent,
    { operation, subject, attributes }: { operation: string; subject: string; attributes: Attributes },
  ): Span {
    const options = {
      kind: operation === 'chat' ? SpanKind.CLIENT : SpanKind.INTERNAL,
      startTime: new Date(at),
      attributes: { 'gen_ai.operation.name': operation, 'gen_ai.conversation.id': runId, ...attributes },
    };
    const within = parent ? trace.setSpan(this.#context, parent) : this.#context;
    return this.#tracer.startSpan(`${operation} ${subject}`, options, within);
  }

  #endWithContent(span: Span | undefined, event: RunEvent, read: (blobs: Blobs) => Promise<Attributes>): void {
    const finish = (): void => endSpan(span, event.at, 'isError' in event && event.isError ? 'tool' : undefined);
    if (!span || !this.#content) return void finish();
    const reading = read(this.#content).then((attributes) => void span.setAttributes(attributes));
    this.#pendingEnds.push(reading.catch(() => {}).then(finish));
  }
}

/** A cause's message can quote a model or a source, so the span gets only the cause's code. */
function endSpan(span: Span | undefined, at: number, errorType: string | undefined): void {
  if (errorType) span?.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR });
  span?.end(new Date(at));
}

function buildModelAttributes(id: string): { 'gen_ai.provider.name': string; 'gen_ai.request.model': string } {
  const { prefix, name } = splitModelId(id);
  return { 'gen_ai.provider.name': PROVIDER_NAMES.get(prefix) ?? prefix, 'gen_ai.request.model': name };
}

function buildCostAttributes({ usd }: Usage): Attributes {
  return usd === null ? {} : { 'brieftree.usd': usd };
}

/** Only model call spans carry token counts, so that a backend that adds them up counts each token once. */
function buildReplyAttributes({ usage, stop }: EventOfType<'call.ended'>): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cachedTokens ?? 0,
    'gen_ai.response.finish_reasons': [FINISH_REASONS[stop]],
    ...buildCostAttributes(usage),
  };
}

const FINISH_REASONS = { done: 'stop', cut: 'length', refused: 'content_filter', paused: 'paused' };

async function loadMessageAttributes(
  blobs: Blobs,
  { transcript, runId, stop }: EventOfType<'call.ended'>,
): Promise<Attributes> {
  const { head, entries } = await loadTranscript(blobs, transcript);
  const messages = (await loadMessages(blobs, entries, runId)).map((one) => ({
    role: one.role,
    parts: convertMessageParts(one),
  }));
  return {
    'gen_ai.system_instructions': JSON.stringify([{ type: 'text', content: head.system }]),
    'gen_ai.input.messages': JSON.stringify(messages.slice(0, -1)),
    'gen_ai.output.messages': JSON.stringify([{ ...messages.at(-1), finish_reason: FINISH_REASONS[stop] }]),
  };
}

function convertMessageParts(message: Message): object[] {
  if (message.role === 'user') return [{ type: 'text', content: message.text }];
  if (message.role === 'tool') return [{ type: 'tool_call_response', id: message.callId, response: message.text }];
  return message.parts.map((part) =>
    part.type === 'call'
      ? { type: 'tool_call', id: part.id, name: part.name, arguments: part.input }
      : { type: part.type, content: part.text },
  );
}
