// Node 20 has no Float16Array, so IEEE half precision is converted here.

const SMALLEST_EXPONENT = -14;
const MANTISSA_STEPS = 1024;
const INFINITY_BITS = 0x7c00;

export function fromFloat16(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / MANTISSA_STEPS;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent === 0 ? fraction * 2 ** SMALLEST_EXPONENT : (1 + fraction) * 2 ** (exponent - 15));
}

/** Rounds to the nearest value, and a tie to the even one, as the hardware does. */
export function toFloat16(value: number): number {
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.abs(value);
  const exponent = Math.max(Math.floor(Math.log2(size)), SMALLEST_EXPONENT);
  const steps = (size / 2 ** exponent) * MANTISSA_STEPS;
  const rounded = steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  // The leading one of a normal number is part of `rounded`, and carries into the exponent's bits.
  return sign | Math.min((exponent - SMALLEST_EXPONENT) * MANTISSA_STEPS + rounded, INFINITY_BITS);
}
