export type CaptureCommand = never;
