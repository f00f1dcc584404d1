// Shows what a running call prints.

// A carriage return clears its line, which is how a progress bar moves.
export function appendOutput(output, text) {
  if (!output.firstChild) output.append("");
  const shown = output.firstChild;
  text.split("\r").forEach((piece, index) => {
    if (index) shown.deleteData(shown.data.lastIndexOf("\n") + 1, shown.length);
    shown.appendData(piece);
  });
}
