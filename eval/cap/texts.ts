import type { Random } from './random.ts';

const PROSE: Record<string, string> = {
  English: 'The company raised its prices in spring, and most customers stayed although delivery took longer.',
  Finnish: 'Yhtiö nosti hintojaan keväällä, ja useimmat asiakkaat pysyivät, vaikka toimitusajat pitenivät.',
  Vietnamese: 'Công ty đã tăng giá vào mùa xuân, và hầu hết khách hàng vẫn ở lại dù giao hàng chậm hơn.',
  Russian: 'Весной компания подняла цены, и большинство клиентов осталось, хотя доставка стала дольше.',
  Greek: 'Η εταιρεία αύξησε τις τιμές την άνοιξη και οι περισσότεροι πελάτες παρέμειναν.',
  Arabic: 'رفعت الشركة أسعارها في الربيع وبقي معظم العملاء رغم تأخر التسليم.',
  Hebrew: 'החברה העלתה את המחירים באביב ורוב הלקוחות נשארו.',
  Hindi: 'कंपनी ने वसंत में दाम बढ़ाए और अधिकांश ग्राहक बने रहे।',
  Thai: 'บริษัทขึ้นราคา ในฤดูใบไม้ผลิ และลูกค้าส่วนใหญ่ ยังคงอยู่',
  Chinese: '公司在春季 提高了价格， 尽管交货变慢， 大多数客户 仍然留了下来。',
  Japanese: '会社は春に 値上げしたが、 ほとんどの顧客は サービスを 使い続けた。',
  Korean: '회사는 봄에 가격을 올렸지만 대부분의 고객은 남았다.',
  table: '| 2025 | 1,204.50 | (37.2%) | $9,876,543 | — | 0.0031 |\n',
  code: 'for (const [k, v] of Object.entries(x)) { if (v?.[0] !== k) throw new Error(k + "!"); }\n',
};

const range = (first: number, last: number): string[] =>
  Array.from({ length: last - first + 1 }, (_, i) => String.fromCodePoint(first + i));

const NOISE: Record<string, string[]> = {
  'random letters': [...'abcdefghijklmnopqrstuvwxyz     '],
  'made-up words': ['ta', 'ro', 'mi', 'ne', 'lu', 'so', 'pe', 'ra', 'di', 'co', ' ', ' ', ' '],
  'any ASCII': range(32, 126),
  genes: [...'acgt', ...'acgt', ...'acgt', '\n'],
  'random Cyrillic': [...range(0x430, 0x44f), ' '],
  'random Hebrew': [...range(0x5d0, 0x5ea), ' '],
  'random Devanagari': [...range(0x905, 0x94d), ' '],
  'rare Han': [...range(0x9e00, 0x9e20), ' '],
  emoji: [...range(0x1f980, 0x1f9a0), ' '],
};

export const KINDS_OF_TEXT = [...Object.keys(PROSE), ...Object.keys(NOISE)];

/** Writes about this many characters: the words of a sentence in random order, or noise. */
export function writeText(kind: string, length: number, random: Random): string {
  const pieces = NOISE[kind] ?? (PROSE[kind] as string).split(' ').map((word) => `${word} `);
  let text = '';
  while (text.length < length) text += random.pick(pieces);
  return text;
}
