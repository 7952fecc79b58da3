// Samples to a picture of their spectrum over time.

const FFT_SIZE = 512;
const SPECTRUM_ROWS = 256;
const MOST_COLUMNS = 4096;
const HEAT = [[8, 10, 20], [30, 24, 72], [96, 36, 122], [184, 56, 108], [244, 126, 76], [254, 240, 180]];

/**
 * Draws `samples` on `canvas`, and returns the marks of its frequency axis as {hz, height}, with
 * heights from 0 to 1. Height is the square root of frequency, which leaves room for thuds and for glass.
 */
export function drawSpectrogram(canvas, samples, rate) {
  const columns = Math.min(MOST_COLUMNS, Math.ceil(samples.length / (FFT_SIZE / 4)));
  const levels = levelsDb(samples, columns);
  const [floor, ceiling] = shownRangeDb(levels);
  const image = new ImageData(columns, SPECTRUM_ROWS);
  image.data.fill(255);
  levels.forEach((level, pixel) => {
    const heat = Math.min(Math.max((level - floor) / (ceiling - floor), 0), 0.999) * (HEAT.length - 1);
    const [low, high] = [HEAT[Math.floor(heat)], HEAT[Math.floor(heat) + 1]];
    for (let c = 0; c < 3; c++) image.data[4 * pixel + c] = low[c] + (high[c] - low[c]) * (heat % 1);
  });
  Object.assign(canvas, { width: columns, height: SPECTRUM_ROWS });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return [100, 500, 1000, 2000, 4000, 8000].map((hz) => ({ hz, height: Math.sqrt(hz / (rate / 2)) }));
}

/** Rows from the highest frequency down, each of `columns` levels. */
function levelsDb(samples, columns) {
  const levels = new Float32Array(SPECTRUM_ROWS * columns);
  const [real, imaginary] = [new Float32Array(FFT_SIZE), new Float32Array(FFT_SIZE)];
  const hann = real.map((_, n) => Math.sin((Math.PI * n) / FFT_SIZE) ** 2);
  const power = (bin) => real[bin] ** 2 + imaginary[bin] ** 2;
  for (let column = 0; column < columns; column++) {
    const first = Math.round(((column + 0.5) * samples.length) / columns) - FFT_SIZE / 2;
    for (let n = 0; n < FFT_SIZE; n++) real[n] = (samples[first + n] ?? 0) * hann[n];
    fourierInPlace(real, imaginary.fill(0));
    for (let row = 0; row < SPECTRUM_ROWS; row++) {
      const bin = ((1 - (row + 0.5) / SPECTRUM_ROWS) ** 2 * FFT_SIZE) / 2;
      const [below, above] = [power(Math.floor(bin)), power(Math.floor(bin) + 1)];
      levels[row * columns + column] = 10 * Math.log10(below + (above - below) * (bin % 1) + 1e-10);
    }
  }
  return levels;
}

/** Taken from the clip itself, so that the camera's gain does not matter. */
function shownRangeDb(levels) {
  const sorted = levels.filter((_, index) => index % 7 === 0).sort();
  const quantile = (share) => sorted[Math.floor(share * (sorted.length - 1))];
  const floor = Math.max(quantile(0.25), quantile(0.999) - 70);
  return [floor, Math.max(quantile(0.999), floor + 40)];
}

/** Radix-2, decimation in time. */
function fourierInPlace(real, imaginary) {
  for (let n = 1, reversed = 0; n < FFT_SIZE; n++) {
    let bit = FFT_SIZE / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (n < reversed) {
      [real[n], real[reversed]] = [real[reversed], real[n]];
      [imaginary[n], imaginary[reversed]] = [imaginary[reversed], imaginary[n]];
    }
  }
  for (let half = 1; half < FFT_SIZE; half *= 2) {
    for (let k = 0; k < half; k++) {
      const cos = Math.cos((Math.PI * k) / half);
      const sin = -Math.sin((Math.PI * k) / half);
      for (let even = k; even < FFT_SIZE; even += 2 * half) {
        const odd = even + half;
        const re = real[odd] * cos - imaginary[odd] * sin;
        const im = real[odd] * sin + imaginary[odd] * cos;
        real[odd] = real[even] - re;
        imaginary[odd] = imaginary[even] - im;
        real[even] += re;
        imaginary[even] += im;
      }
    }
  }
}
