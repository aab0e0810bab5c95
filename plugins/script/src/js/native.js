// The functions in ../natives.
export const native = import.meta;
