// Sends the form's text to the server, and shows the record that it draws.

const form = document.getElementById("ask");
const answer = document.getElementById("answer");
const { text, threshold, token, status } = form.elements;
let pending = new AbortController();

async function drawn(signal) {
  const body = JSON.stringify({ texts: [text.value], threshold: threshold.value ? threshold.valueAsNumber : null });
  const headers = token.value ? { Authorization: `Bearer ${token.value.trim()}` } : {};
  const response = await fetch("draw", { method: "POST", headers, body, signal });
  if (response.status === 401) throw new Error("the token is missing or wrong");
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.text();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  pending.abort(); // or an earlier answer could replace this one
  const { signal } = (pending = new AbortController());
  status.value = "Extracting…";
  answer.replaceChildren();
  try {
    answer.innerHTML = await drawn(signal); // the server has escaped all text
    status.value = answer.querySelector("li") ? "" : "Nothing was found.";
  } catch (error) {
    if (!signal.aborted) status.value = `Failed: ${error.message}`;
  }
});

text.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
});
