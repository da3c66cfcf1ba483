// Numbers and names as people, shells and Python read them.

export const count = (number) => number.toLocaleString("en");

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Rounded down, so that only certainty shows as 100%. */
export const percent = (share, places = 0) =>
  `${(Math.floor(share * 100 * 10 ** places + 1e-9) / 10 ** places).toFixed(places)}%`;

export function duration(seconds) {
  const whole = Math.round(seconds);
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  return whole < 120 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export const shell = (word) => (/^[\w.,:/=@%+-]+$/.test(word) ? `${word}` : `'${`${word}`.replaceAll("'", "'\\''")}'`);

/** A file's name as an argument, even if it looks like an option. */
export const shellFile = (name) => shell(name.startsWith("-") ? `./${name}` : name);

export function python(value) {
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  return typeof value === "boolean" ? (value ? "True" : "False") : JSON.stringify(value);
}

const IN_PYTHON = { min: "minimum", max: "maximum" };

/** Options as Python's keywords. */
export const keywords = (options) => Object.entries(options).map(([name, value]) => `${IN_PYTHON[name] ?? name}=${python(value)}`);

/** Options as a command line's. */
export const flags = (options) =>
  Object.entries(options).flatMap(([name, value]) => {
    const flag = name.replaceAll("_", "-");
    if (typeof value === "boolean") return value ? `--${flag}` : `--no-${flag}`;
    return [value].flat().map((each) => `--${flag} ${shell(each)}`);
  });

/** Without the options that are not set. */
export const given = (options) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== "" && value != null));
