import { EventEmitter, once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { answer, findingsIn, type Message, type Request, type Turn } from './script.ts';
import { MODEL, type Work } from './workload.ts';

export interface Conditions extends Pick<Work, 'workers' | 'lookups'> {
  latencyMs: number;
  /** Requests at once. Any more get a 429. */
  capacity?: number;
  /** The share of requests that get a 429 at random, whatever the load. */
  refusedShare?: number;
  /** Said before each of a worker's lookups, in a streamed reply, one to a chunk. */
  words?: number;
  /** Takes the place of the usual script. */
  answer?: (request: Request) => Turn;
}

/** A chat-completions server on loopback. It counts what it sees, so no contender reports on its own work. */
export class ScriptedServer extends EventEmitter<{ silent: [] }> {
  /** Answered calls. */
  calls = 0;
  /** Workers' calls that had been answered before. */
  repeats = 0;
  refusals = 0;
  /** Each message as JSON, once, and each distinct system prompt with its tools. */
  distinctBytes = 0;
  /** Once it has answered this many calls, it leaves the rest hanging. */
  silentAfter = Infinity;
  /** From the arrival of the workers' first answered call to the answer to their last. */
  workingSeconds = 0;
  #workingSince: number | undefined;
  readonly #conditions: Conditions;
  readonly #answered = new Set<string>();
  readonly #heads = new Set<string>();
  readonly #reported = new Set<string>();
  readonly #server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body !== undefined) await this.#serve(body, response);
  });
  #inFlight = 0;

  constructor(conditions: Conditions) {
    super();
    this.#conditions = conditions;
  }

  /** Workers whose finding never reached the agent above them. */
  get lost(): number {
    return this.#conditions.workers - this.#reported.size;
  }

  /** Gives the base URL. */
  async listen(): Promise<string> {
    this.#server.keepAliveTimeout = 0;
    await once(this.#server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #serve(body: string, response: ServerResponse): Promise<void> {
    const { capacity = Infinity, refusedShare = 0 } = this.#conditions;
    const isFull = this.#inFlight >= capacity;
    if (isFull || Math.random() < refusedShare) {
      this.refusals++;
      response.writeHead(429, { 'content-type': 'application/json', 'retry-after': isFull ? '1' : '0.1' });
      return void response.end(
        JSON.stringify({ error: { message: 'Too many requests', code: 'rate_limit_exceeded' } }),
      );
    }
    const arrived = performance.now();
    this.#inFlight++;
    await sleep(this.#conditions.latencyMs);
    this.#inFlight--;
    if (this.calls >= this.silentAfter) return;

    const request: Request = JSON.parse(body);
    const { item, turn, reply } = (this.#conditions.answer ?? answer)(request, this.#conditions);
    if (item) this.#countWork(`${item} ${turn}`, arrived);
    else for (const found of findingsIn(request)) this.#reported.add(found);
    this.#countBytes(request, reply);
    const words = item && turn < this.#conditions.lookups ? this.#conditions.words : 0;
    send(response, reply, { stream: request.stream, words, inputTokens: Math.ceil(body.length / 4) });
    if (++this.calls === this.silentAfter) this.emit('silent');
  }

  #countWork(call: string, arrived: number): void {
    if (this.#answered.has(call)) this.repeats++;
    this.#answered.add(call);
    this.#workingSince ??= arrived;
    this.workingSeconds = (performance.now() - this.#workingSince) / 1000;
  }

  #countBytes({ messages, tools, response_format }: Request, reply: Message): void {
    const head = JSON.stringify([messages.filter(({ role }) => role === 'system'), tools, response_format]);
    if (!this.#heads.has(head)) this.distinctBytes += Buffer.byteLength(head);
    this.#heads.add(head);
    const unseen = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant' || role === 'system') + 1);
    for (const message of [...unseen, reply]) this.distinctBytes += Buffer.byteLength(JSON.stringify(message));
  }
}

function send(
  response: ServerResponse,
  message: Message,
  asked: { stream?: boolean; words?: number; inputTokens: number },
): void {
  const output = Math.ceil(JSON.stringify(message).length / 4);
  const usage = {
    prompt_tokens: asked.inputTokens,
    completion_tokens: output,
    total_tokens: asked.inputTokens + output,
  };
  const finish_reason = message.tool_calls ? 'tool_calls' : 'stop';
  const frame = { id: `chatcmpl-${crypto.randomUUID()}`, created: 1, model: MODEL };
  if (!asked.stream) {
    const choices = [{ index: 0, message, finish_reason }];
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ ...frame, object: 'chat.completion', choices, usage }));
    return;
  }
  const delta = { ...message, tool_calls: message.tool_calls?.map((call, index) => ({ index, ...call })) };
  const word = { choices: [{ index: 0, delta: { content: 'word ' }, finish_reason: null }] };
  const chunks = [
    ...Array.from({ length: asked.words ?? 0 }, () => word),
    { choices: [{ index: 0, delta, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ].map((chunk) => JSON.stringify({ ...frame, object: 'chat.completion.chunk', ...chunk }));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end([...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`).join(''));
}
