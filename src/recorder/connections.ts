/** The open connections of producers, so that status can show their sources as connected. */
export class Connections {
  readonly #open = new Set<{ source: string }>();

  get sources(): string[] {
    return [...this.#open].map(({ source }) => source);
  }

  /** Call the result when it closes. */
  add(source: string): () => void {
    const connection = { source };
    this.#open.add(connection);
    return () => this.#open.delete(connection);
  }
}
