/** On a terminal it takes the line that a progress bar may be on. */
export const printNote = (note: string): void => console.error((process.stderr.isTTY ? "\r\x1b[K" : "") + note);
