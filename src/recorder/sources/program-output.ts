import { AfterlogError, quote } from '../../common/errors.js';
import { gapEvent } from '../../connectors/connector.js';
import { loadFormats } from '../../connectors/format-files.js';
import type { EventInput } from '../../events/event.js';
import { type FormatDetector, isLineFormat } from '../../formats/detect.js';
import type { LineDecoder, LineFormat } from '../../formats/format.js';
import { cleanLine, LineSplitter } from '../../formats/lines.js';
import { ndjson } from '../../formats/ndjson/ndjson.js';

export type StreamName = 'stdout' | 'stderr';

/** After this long without output, a record is taken to have all its lines. */
const RECORD_ENDS_AFTER_MS = 400;
/** Content that fits only plain text, whose decoder then looks out for a line of a better format. */
const PLAIN_TEXT = Buffer.from('plain text\n');

interface Stream {
  name: StreamName;
  splitter: LineSplitter;
  reader?: { format: LineFormat; decoder: LineDecoder };
  /** The number of the line with which the record that is held back began. */
  heldSince?: number;
  timer?: NodeJS.Timeout;
}

const newStream = (name: StreamName): Stream => ({ name, splitter: new LineSplitter() });

/** Turns what a program prints on its two streams into events, in the order in which it was printed. */
export class ProgramOutput {
  readonly #formats: FormatDetector;
  readonly #isChosen: boolean;
  readonly #emit: (events: EventInput[]) => void;
  readonly #streams = { stdout: newStream('stdout'), stderr: newStream('stderr') };
  readonly #eventLines = ndjson.createDecoder({ now: Date.now() });
  /** Decoded events, which wait here while the other stream holds back an earlier record. */
  #ready: { line: number; events: EventInput[] }[] = [];
  #lines = 0;

  /** Throws if `format` names none that can be read line by line. */
  constructor(dataDirectory: string, format: string | undefined, emit: (events: EventInput[]) => void) {
    this.#formats = loadFormats(dataDirectory, format);
    this.#isChosen = format !== undefined;
    this.#emit = emit;
    if (!this.#lineFormatOf(PLAIN_TEXT)) {
      throw new AfterlogError('invalid_argument', `The format ${quote(format)} is not one of lines of text.`);
    }
  }

  /** The faults of format files. */
  get problems(): string[] {
    return this.#formats.problems;
  }

  /** A piece must be smaller than the longest line, as those of a pipe are. */
  take(name: StreamName, piece: Buffer): void {
    const stream = this.#streams[name];
    const { consumed, lines } = stream.splitter.push(piece);
    for (const line of lines) this.#decode(stream, line, consumed);
    this.#emitReady();
    clearTimeout(stream.timer);
    stream.timer = setTimeout(() => {
      this.#flush(stream);
      this.#emitReady();
    }, RECORD_ENDS_AFTER_MS);
  }

  end(): void {
    for (const stream of Object.values(this.#streams)) {
      const { pending, overlong } = stream.splitter;
      clearTimeout(stream.timer);
      this.#decode(stream, overlong ? undefined : cleanLine(pending.toString()), pending);
      this.#flush(stream);
    }
    this.#emitReady();
  }

  #lineFormatOf(head: Buffer): LineFormat | undefined {
    const format = this.#formats.detect(head, true);
    return format && isLineFormat(format) ? format : undefined;
  }

  /** The first lines of a stream choose its format. Lines that are events are told apart one by one. */
  #readerOf(stream: Stream, head: Buffer): Stream['reader'] {
    if (stream.reader) return stream.reader;
    const detected = this.#lineFormatOf(head);
    const format = detected && detected !== ndjson ? detected : this.#lineFormatOf(PLAIN_TEXT);
    const options = { now: Date.now(), liveTime: Date.now, isPiped: true };
    stream.reader = format && { format, decoder: format.createDecoder(options) };
    return stream.reader;
  }

  #decode(stream: Stream, line: string | undefined, head: Buffer): void {
    const number = ++this.#lines;
    if (line === '' && !stream.reader?.format.wantsBlankLines) return;
    const mayBeEvent = !this.#isChosen && (stream.reader?.format.isFallback ?? true);
    try {
      if (line === undefined)
        this.#handAlone(stream, [gapEvent({ reason: `a line of ${stream.name} was over 1 MiB`, missed: 1 })]);
      else if (mayBeEvent && ndjson.recognises(line)) this.#handAlone(stream, this.#eventLines.decode(line));
      else {
        const decoder = this.#readerOf(stream, head)?.decoder;
        const events = decoder?.decode(line) ?? [];
        if (events.length > 0) this.#hand(stream, stream.heldSince ?? number, events);
        stream.heldSince = decoder?.hasPending?.() ? (events.length === 0 && stream.heldSince) || number : undefined;
      }
    } catch {
      // A program prints other things between the lines of its log.
      this.#handAlone(stream, [{ type: 'log', data: { level: 'information', message: line } }]);
    }
  }

  /** For a line that ends the record before it, and that no line can continue. */
  #handAlone(stream: Stream, events: EventInput[]): void {
    this.#flush(stream);
    this.#hand(stream, this.#lines, events);
  }

  #flush(stream: Stream): void {
    if (stream.heldSince !== undefined) this.#hand(stream, stream.heldSince, stream.reader?.decoder.flush?.() ?? []);
    stream.heldSince = undefined;
  }

  #hand({ name }: Stream, line: number, events: EventInput[]): void {
    for (const event of events) {
      event.timestamp ??= Date.now();
      if (event.type === 'log') event.data = { stream: name, ...event.data };
    }
    this.#ready.push({ line, events });
  }

  #emitReady(): void {
    const { stdout, stderr } = this.#streams;
    const firstHeld = Math.min(stdout.heldSince ?? Infinity, stderr.heldSince ?? Infinity);
    const due = this.#ready.filter(({ line }) => line < firstHeld).sort((a, b) => a.line - b.line);
    this.#ready = this.#ready.filter(({ line }) => line >= firstHeld);
    if (due.length > 0) this.#emit(due.flatMap(({ events }) => events));
  }
}
