// The WCAG contrast of each visible element that has text, with the element's markup.
() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const [colour, opacity] of layers) {
      Object.assign(canvas, { fillStyle: colour, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const linear = Array.from(canvas.getImageData(0, 0, 1, 1).data, (value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const styles = (element) => (element ? [...styles(element.parentElement), getComputedStyle(element)] : []);
  const hasText = (element) => element.matches("small, i") || Array.from(element.childNodes).some(({ data }) => data?.trim());
  const visible = Array.from(document.querySelectorAll("body :not(:disabled)")).filter((each) => each.checkVisibility());
  return visible.filter(hasText).map((element) => {
    const inherited = styles(element);
    const behind = inherited.map(({ backgroundColor }) => [backgroundColor, 1]);
    const opacity = inherited.reduce((product, style) => product * style.opacity, 1);
    const ratio = luminance(behind) / luminance([...behind, [inherited.at(-1).color, opacity]]);
    return [Math.max(ratio, 1 / ratio), element.outerHTML];
  });
}
