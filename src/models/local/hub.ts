import { EnvHttpProxyAgent, fetch, type Response } from 'undici';
import { z } from 'zod';
import type { Env } from '../model.ts';

const TIMEOUTS = { connectTimeout: 5_000, headersTimeout: 60_000, bodyTimeout: 30_000 };
const Manifest = z.object({ ggufFile: z.object({ rfilename: z.string() }) });

/** The hub was reached, and did not give what it was asked for. */
export class HubRefusal extends Error {
  readonly status: number;

  constructor(status: number, subject: string) {
    super(`the hub answered ${status} for ${subject} (${explainStatus(status)})`);
    this.status = status;
  }

  /** Mirrors answer 401 or 403, as well as 404, for a file that they do not have. */
  get isMissing(): boolean {
    return [401, 403, 404].includes(this.status);
  }
}

function explainStatus(status: number): string {
  if (status === 401 || status === 403) return 'check the name; a gated or private model needs HF_TOKEN';
  if (status === 400 || status === 404) return 'no such repository, file or quantisation';
  return 'try again later';
}

/**
 * One repository on Hugging Face or a mirror of it. node-llama-cpp's downloader is not used: on a rate limit it prints
 * to stdout and waits for minutes.
 */
export class Hub {
  readonly repo: string;
  readonly signal: AbortSignal | undefined;
  readonly #endpoint: string;
  readonly #token: string | undefined;
  readonly #dispatcher = new EnvHttpProxyAgent(TIMEOUTS);

  constructor(repo: string, { env, signal }: { env: Env; signal?: AbortSignal }) {
    this.repo = repo;
    this.signal = signal;
    this.#endpoint = (env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, '');
    this.#token = env.HF_TOKEN;
  }

  /** The name of the repository's GGUF file of that quantisation, if it has one. Many mirrors refuse this request. */
  async findGguf(quant: string): Promise<string | undefined> {
    try {
      const { response } = await this.#get(`v2/${this.repo}/manifests/${quant}`, 'its list of GGUF files');
      return Manifest.safeParse(await response.json().catch(() => undefined)).data?.ggufFile.rfilename;
    } catch (error) {
      if (error instanceof HubRefusal && error.status !== 429) return undefined;
      throw error;
    }
  }

  /** The text of a small file, or undefined if the repository has none of that name. */
  async readText(file: string): Promise<string | undefined> {
    try {
      return await (await this.openFile(file)).response.text();
    } catch (error) {
      if (error instanceof HubRefusal && error.isMissing) return undefined;
      throw error;
    }
  }

  /** A server may ignore `fromByte`, and then answers 200 in place of 206. */
  openFile(file: string, fromByte = 0): Promise<{ response: Response; sha256?: string }> {
    const route = `${this.repo}/resolve/main/${file.split('/').map(encodeURIComponent).join('/')}`;
    return this.#get(route, file, fromByte > 0 ? { range: `bytes=${fromByte}-` } : {});
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  /** The first redirect is followed by hand, because it is the answer that carries a large file's checksum. */
  async #get(route: string, subject: string, range = {}): Promise<{ response: Response; sha256?: string }> {
    const url = new URL(`${this.#endpoint}/${route}`);
    const send = (to: URL, redirect: 'manual' | 'follow'): Promise<Response> => {
      const authorization = this.#token && to.origin === url.origin && { authorization: `Bearer ${this.#token}` };
      // The hub names a GGUF file in a manifest only for this user agent.
      const headers = { 'user-agent': 'llama-cpp', 'accept-encoding': 'identity', ...range, ...authorization };
      return fetch(to, { dispatcher: this.#dispatcher, signal: this.signal, headers, redirect });
    };
    let response = await send(url, 'manual');
    const sha256 = response.headers.get('x-linked-etag')?.match(/\b[0-9a-f]{64}\b/)?.[0];
    const location = response.headers.get('location');
    if (location && response.status >= 300 && response.status < 400) {
      await response.body?.cancel();
      response = await send(new URL(location, url), 'follow');
    }
    if (response.ok) return { response, sha256 };
    await response.body?.cancel();
    throw new HubRefusal(response.status, subject);
  }
}
