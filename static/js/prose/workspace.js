// Describes a link or an image whose address is a file of the chat. file-links.js gives it its target.
import { h, lazy } from "./patch.js";

// What models put before a path, having learned it in other sandboxes.
const ROOTS = /^(sandbox:\/*(mnt\/data\/|workspace\/)?|(file:\/\/)?\/(mnt\/data|workspace)\/)/i;
const ELSEWHERE = /^([a-z][a-z\d+.-]*:|[/#?]|www\.|[\w.-]+\.(com|org|net|io|edu|gov|cn)(\/|$))/i;
const EXTENSION = /\.(?!\d+$)\w{1,10}$/;
const IMAGE = /\.(png|jpe?g|gif|webp|svg)$/i;

// Returns null for any other address, such as one with a host or one of the app's own.
export function pathIn(address) {
  const path = address.replace(ROOTS, "");
  if (!path || ELSEWHERE.test(path) || (path === address && !EXTENSION.test(path))) return null;
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

export const fileLink = (path, children) => h("a", { "data-path": path, title: path }, children);

export function fileImage(path, alt) {
  if (!IMAGE.test(path)) return fileLink(path, [alt || path]);
  return lazy("a", { class: "picture", "data-path": path }, [alt], () => [h("img", { alt: alt || path, loading: "lazy" })]);
}
