import type { CageError } from "../contract/errors.js";

type Task<Given> = (given: Given) => unknown;

/** What a run's steps leave to be undone. The last that was registered goes first, and none may reject. */
export class CleanUp {
  readonly #ifNotStarted: Task<CageError>[] = [];
  readonly #atEnd: Task<void>[] = [];

  /** For the case that the command never starts. */
  ifNotStarted(task: Task<CageError>): void {
    this.#ifNotStarted.unshift(task);
  }

  /** For when a command has run, and its report is signed and its files are collected, or either has failed. */
  atEnd(task: Task<void>): void {
    this.#atEnd.unshift(task);
  }

  async afterFailedStart(failure: CageError): Promise<void> {
    for (const task of this.#ifNotStarted) await task(failure);
  }

  async afterEnd(): Promise<void> {
    for (const task of this.#atEnd) await task();
  }
}
