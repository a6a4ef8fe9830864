// The server puts the definition of PHRASES before this.

export const translate = text => text.split(": ").map(part => {
  const number = part.match(/\d+/)?.[0] ?? "#";
  return PHRASES.get(part.replace(number, "#"))?.replace("#", number) ?? part;
}).join("：");
