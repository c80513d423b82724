/** How a provider's package reaches its server. */
export interface Connection {
  baseURL: string;
  apiKey?: string;
  fetch: typeof fetch;
  /** The same as `fetch`, without the cost of web streams. */
  post: Post;
}

export type Post = (request: {
  url: string;
  headers: Record<string, string>;
  body: string;
  signal?: AbortSignal | null;
}) => Promise<HttpResponse>;

export interface HttpResponse {
  status: number;
  statusText: string;
  headers: Record<string, string>;
  /** The whole body, unless it is a stream. */
  text?: string;
  /** Gives the sink all of the body: what has come already, and the rest as it comes. */
  read(sink: BodySink): void;
  cancel(): void;
}

export interface BodySink {
  enqueue(bytes: Buffer): void;
  close(): void;
  error(error: unknown): void;
}
