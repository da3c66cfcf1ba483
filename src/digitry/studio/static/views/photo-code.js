// Photo: the same reading from a shell, from Python, and over HTTP.

import { address, hasToken } from "../js/api.js";
import { flags, keywords, python, shell, shellFile } from "../js/words.js";

/** `page` is given only for a file of several. `menu` is the menu of models. */
export function versions(name, page, options, menu) {
  const local = { ...options, ...menu.byFile };
  const command = ["digitry read", ...flags(local), shellFile(name)].join(" ");
  const source = page ? `digitry.load_image(${python(name)}, page=${page})` : python(name);
  const url = location.origin + address("read", { ...options, page, ...menu.byId });
  const token = hasToken() ? ' -H "Authorization: Bearer $TOKEN"' : "";
  return {
    Command: page ? `${command} --json | jq -r 'select(.page == ${page}).text'` : command,
    Python: `import digitry\n\nprint(digitry.read(${[source, ...keywords(local)].join(", ")}).text)`,
    curl: `curl${token} --data-binary ${shell(`@${name}`)} ${shell(url)}`,
  };
}
