// Calls to the server. An upload shows its progress.

const progress = document.querySelector("#progress");

export const about = () => call("GET", "drugs");
export const named = (route, name) => `${route}?${new URLSearchParams({ name })}`;
export const pictureOf = (name, number = 0) => `api/${named("picture", name)}&number=${number}`;

export function upload(route, fields, answer = "json") {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) for (const each of [value].flat()) form.append(name, each);
  return call("POST", route, form, answer);
}

export function call(method, route, body, answer = "json") {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `api/${route}`);
    request.responseType = answer;
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(Error(request.response?.error ?? "That did not work."));
    request.onerror = () => reject(Error("The computer does not answer. Is pgpnet serve still running on it?"));
    if (body instanceof FormData) {
      report("Sending the photo…", 0);
      request.upload.onprogress = ({ loaded, total }) => report("Sending the photo…", loaded / total);
      request.upload.onload = () => report("Looking at the pills…");
      request.onloadend = () => (progress.hidden = true);
    } else if (body) {
      request.setRequestHeader("Content-Type", "application/json");
      body = JSON.stringify(body);
    }
    request.send(body);
  });
}

function report(text, share) {
  const bar = progress.querySelector("progress");
  progress.querySelector("span").textContent = text;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
  progress.hidden = false;
}
