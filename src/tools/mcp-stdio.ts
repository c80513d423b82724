import { setTimeout as sleep } from 'node:timers/promises';
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import { ProcessGroup, type Program } from './process-group.ts';

/** How long a server has to end by itself once its input is closed. */
const GRACE_MS = 500;

/**
 * A stdio transport that kills the server's whole process group. The SDK's transport kills only its direct child, which
 * under `npx` or `uvx` is not the server.
 */
export class ProcessGroupTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #program: Program;
  readonly #onLog: (text: string) => void;
  readonly #buffer = new ReadBuffer();
  #group?: ProcessGroup;

  constructor(program: Program, onLog: (text: string) => void) {
    this.#program = program;
    this.#onLog = onLog;
  }

  async start(): Promise<void> {
    this.#group = new ProcessGroup(this.#program);
    this.#group.child.stdout.on('data', (chunk: Buffer) => this.#read(chunk));
    this.#group.child.stderr.setEncoding('utf8').on('data', this.#onLog);
    void this.#group.ended.then(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#group?.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    if (!this.#group) return;
    this.#group.child.ref();
    this.#group.child.stdin.end();
    await Promise.race([this.#group.ended, sleep(GRACE_MS, undefined, { ref: false })]);
    await this.#group.kill();
  }

  #read(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch (error) {
      this.#onLog(String(error));
      void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (message === null) return;
        this.onmessage?.(message);
      } catch (error) {
        this.onerror?.(error as Error);
      }
    }
  }
}
