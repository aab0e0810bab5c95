// Numbers in words.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (number: number): string => whole.format(number);
export const short = (number: number): string => compact.format(number);
export const megabytes = (bytes: number): string => `${count(bytes / 1e6)} MB`;
export const duration = (ms: number): string => (ms < 1000 ? `${count(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
export const pathName = (from: string): string => from.replace(/\.output$/, "");
