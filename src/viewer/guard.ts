import type { Context, MiddlewareHandler } from 'hono';
import { timingSafeEqual } from 'hono/utils/buffer';

/** Any port is allowed, so that port forwarding works. */
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i;

const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  // Under `no-referrer`, a browser would not name the origin of the viewer's own forms.
  'Referrer-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Cache-Control': 'no-store',
};

/** Transcripts and sources are private: no other site that is open in the user's browser may read them. */
export const guard: MiddlewareHandler = async (context, next) => {
  for (const [name, value] of Object.entries(SECURITY_HEADERS)) context.header(name, value);
  const { host = '', origin, 'sec-fetch-site': site = 'none', 'sec-fetch-dest': use } = context.req.header();
  // Checking the host stops DNS rebinding, in which a site points its own name at this machine to count as the same
  // origin.
  if (!LOOPBACK_HOST.test(host)) return context.text('The viewer answers only as 127.0.0.1 or localhost.', 403);
  // Following a link from another site is allowed, because it opens a separate page that the other site cannot read.
  const isOwn = site === 'same-origin' || site === 'none' || use === 'document';
  if (!isOwn || (origin !== undefined && origin !== `http://${host}`)) {
    return context.text('The viewer refuses requests from other origins.', 403);
  }
  return next();
};

/** Lets a request change something only if it comes from one of the viewer's own pages, and has their token. */
export function guardWrite(token: string | undefined): MiddlewareHandler {
  return async (context, next) => {
    if (token === undefined) return refuseWrite(context);
    const { host, origin, 'sec-fetch-site': site = 'same-origin' } = context.req.header();
    if (origin !== `http://${host}` || site !== 'same-origin') {
      return context.text('The viewer takes changes only from its own pages.', 403);
    }
    const given = new URLSearchParams(await context.req.text()).get('token') ?? '';
    if (!(await timingSafeEqual(token, given))) {
      return context.text('This page is from an earlier start of the viewer. Reload it, and try again.', 403);
    }
    return next();
  };
}

export function refuseWrite(context: Context): Response {
  return context.text('The viewer only reads here.', 405, { Allow: 'GET, HEAD' });
}
