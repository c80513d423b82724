/** How a provider's package reaches its server. */
export interface Connection {
  baseURL: string;
  apiKey?: string;
  fetch: typeof fetch;
}
