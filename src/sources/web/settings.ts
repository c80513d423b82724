/** How a job's downloads present themselves to web sites. Values may hold `${VARIABLES}`. */
export interface WebSettings {
  /** Some sites, such as SEC EDGAR, ask for a name and an email address here. */
  userAgent?: string;
  /** More headers, by `host` or `host:port`. They are sent to that host alone. */
  headers?: Readonly<Record<string, Readonly<Record<string, string>>>>;
  /** The most requests that one host gets in a second. */
  requestsPerSecond?: number;
}
