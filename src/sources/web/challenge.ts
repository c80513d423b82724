import { Parser } from 'htmlparser2';
import type { Headers } from 'undici';

/** The headers by which AWS WAF, Cloudflare, Vercel, SiteGround and DataDome announce a challenge. */
const CHALLENGE_HEADERS: Record<string, RegExp> = {
  'x-amzn-waf-action': /challenge|captcha/i,
  'cf-mitigated': /challenge/i,
  'x-vercel-mitigated': /challenge/i,
  'sg-captcha': /challenge/i,
  'x-dd-b': /^[12]$/,
};

/** Scripts and elements of challenge pages. Those that the same services add to ordinary pages are left out. */
const CHALLENGE_MARKUP =
  /_cf_chl_opt|cf-browser-verification|challenge-platform\/h\/\w+\/orchestrate|gokuProps|captcha-delivery\.com|px-captcha|_Incapsula_Resource\?(?:CWUDNSAI|SWUDNSAI)|anubis_challenge|sec-if-cpt|bm-verify|sucuri_cloudproxy_js|\/_fs-ch-[\w-]+\/assets/;

const CHALLENGE_TITLE =
  /^(?:just a moment|one moment, please|attention required! \| cloudflare|pardon our interruption|client challenge|ddos-guard|human verification|robot check|are you a (?:robot|human)|access (?:to this page has been )?denied|request rejected|vercel security checkpoint)[.…!?]*$/i;

const CHALLENGE_TEXT =
  /(?:verify(?:ing)?|confirm|prove|mak(?:e|ing) sure) (?:that )?you(?: are|['’]re) (?:a human|human|not a (?:ro)?bot)|checking (?:your browser before|if the site connection is secure)|enable javascript and cookies to continue|incapsula incident id/i;

/** A page with more than this has content of its own, and may only be writing about challenges. */
const MAX_TEXT = 1000;
export const MAX_CHALLENGE_BYTES = 2 ** 19;

/** Whether a response is a site's check for bots, which can come with any status, 200 included. */
export function isChallenge(headers: Headers, body: Buffer): boolean {
  if (Object.entries(CHALLENGE_HEADERS).some(([name, value]) => value.test(headers.get(name) ?? ''))) return true;
  if (body.length > MAX_CHALLENGE_BYTES || !/html/i.test(headers.get('content-type') ?? 'html')) return false;
  const html = body.toString();
  const { title, text } = readVisibleText(html);
  if (text.length > MAX_TEXT) return false;
  return CHALLENGE_MARKUP.test(html) || CHALLENGE_TITLE.test(title) || CHALLENGE_TEXT.test(`${title} ${text}`);
}

function readVisibleText(html: string): { title: string; text: string } {
  let [title, text, element] = ['', '', ''];
  new Parser({
    onopentagname(name) {
      element = name;
    },
    onclosetag() {
      element = '';
    },
    ontext(part) {
      if (element === 'title') title += part;
      else if (element !== 'script' && element !== 'style') text += part;
    },
  }).end(html);
  return { title: title.trim(), text: text.replace(/\s+/g, ' ') };
}
