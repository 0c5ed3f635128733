// The words of the records and tables that are drawn on more than one line.
() => {
  const broken = [];
  for (const element of document.querySelectorAll("article *, table *")) {
    for (const node of Array.from(element.childNodes).filter(({ nodeType }) => nodeType === Node.TEXT_NODE)) {
      for (const { 0: word, index } of node.data.matchAll(/\w+/g)) {
        const range = new Range();
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        if (range.getClientRects().length > 1) broken.push(word);
      }
    }
  }
  return broken;
}
