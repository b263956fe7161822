interface JSON {
  rawJSON(text: string): unknown;
}
