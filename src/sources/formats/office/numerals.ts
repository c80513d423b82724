const ROMAN = Object.entries({
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
});
const MAX_SPELLED = 3999;
const ORDINAL_ENDINGS = ['th', 'st', 'nd', 'rd'];
const CARDINALS = (
  'One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen ' +
  'Eighteen Nineteen Twenty'
).split(' ');
const ORDINALS = (
  'First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth Fourteenth ' +
  'Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth'
).split(' ');

/** Writes a list's number in one of Word's formats. Any other format gives digits, which name the same item. */
export function formatNumeral(number: number, format = 'decimal'): string {
  if (format === 'none' || format === 'bullet') return '';
  if (format === 'decimalZero') return String(number).padStart(2, '0');
  if (number < 1 || number > MAX_SPELLED) return String(number);
  switch (format) {
    case 'upperLetter':
      return formatLetters(number);
    case 'lowerLetter':
      return formatLetters(number).toLowerCase();
    case 'upperRoman':
      return formatRoman(number);
    case 'lowerRoman':
      return formatRoman(number).toLowerCase();
    case 'ordinal':
      return `${number}${(Math.floor(number / 10) % 10 !== 1 && ORDINAL_ENDINGS[number % 10]) || 'th'}`;
    case 'cardinalText':
      return CARDINALS[number - 1] ?? String(number);
    case 'ordinalText':
      return ORDINALS[number - 1] ?? formatNumeral(number, 'ordinal');
    default:
      return String(number);
  }
}

/** After Z come AA and BB. */
function formatLetters(number: number): string {
  return String.fromCharCode(65 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
}

function formatRoman(number: number): string {
  const [letters, value] = ROMAN.find(([, size]) => size <= number) ?? [];
  return value ? letters + formatRoman(number - value) : '';
}
