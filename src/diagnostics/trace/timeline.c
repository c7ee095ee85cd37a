/* Buffers the trace's events as JSON, and appends them to the file when the buffer is large or old.
 * Each piece is followed by the closing brackets, which the next piece writes over. */
#include "diagnostics/trace/timeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/process/calls.h"
#include "base/settings.h"
#include "diagnostics/common/output.h"

enum { VERSION = 1, MAX_BUFFERED = 256 << 10, MAX_BUFFERED_NS = 1000000000 };
enum { FIRST_QUEUE_ROW = 1 << 23 }; /* threads' rows are their IDs, which are lower */

static const char ending[] = "\n]}\n";

static struct {
  enum { UNOPENED, WRITING, ENDED } state;
  unsigned generation;
  struct lt_output output;
  struct lt_json json;
  uint64_t process, rows, flushed_at;
  size_t whole; /* the length of the buffer up to the end of its last whole event */
} trace = {.output.variable = "LIGHTER_TRACE"};

static void clear_buffer(void) {
  lt_text_free(&trace.json.text);
  trace.whole = 0;
}

/* Signals are blocked, since a handler that called `exit` would leave half a piece in the file. */
static void flush(void) {
  sigset_t signals;
  lt_signals_block_handled(&signals);
  lt_status error = lt_output_append(&trace.output, lt_text_get(&trace.json.text), ending);
  clear_buffer();
  pthread_sigmask(SIG_SETMASK, &signals, NULL);
  trace.flushed_at = lt_clock_now();
  if (!error)
    return;
  lt_log(LT_LOG_ERROR, "the trace ends early: cannot write to '%s': %s", trace.output.path.text,
         error->text);
  trace.state = ENDED;
}

static void open_event(const char *phase, const char *name, uint64_t row) {
  struct lt_json *json = &trace.json;
  lt_text_add(&json->text, "%s\n", json->needs_comma ? "," : "");
  json->needs_comma = false;
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "ph", phase);
  lt_json_string(json, "name", name);
  lt_json_number(json, "pid", trace.process);
  lt_json_number(json, "tid", row);
}

static void close_event(void) {
  lt_json_close(&trace.json, '}'); /* its arguments */
  lt_json_close(&trace.json, '}');
  trace.whole = trace.json.text.length;
}

static void add_name(const char *kind, uint64_t row, const char *name) {
  open_event("M", kind, row);
  lt_json_open(&trace.json, "args", '{');
  lt_json_string(&trace.json, "name", name);
  close_event();
}

static lt_status write_head(void) {
  struct lt_json *json = &trace.json;
  lt_output_begin_json(&trace.output, json, "lighter-trace", VERSION);
  lt_json_string(json, "displayTimeUnit", "ns");
  lt_json_open(json, "traceEvents", '[');
  add_name("process_name", trace.process, lt_process_name());
  lt_status error = lt_output_append(&trace.output, lt_text_get(&json->text), ending);
  clear_buffer();
  json->needs_comma = !error;
  return error;
}

/* Falls back on a temporary file. Returns false if that fails too. */
static bool open_file(void) {
  struct lt_output *output = &trace.output;
  lt_status error = lt_output_open(output, lt_settings()->trace);
  if (!error)
    error = write_head();
  if (!error)
    return true;
  struct lt_path wanted = output->path;
  lt_output_close(output);
  bool has_other = !lt_output_open_temporary(output, "lighter-trace") && !write_head();
  lt_log(LT_LOG_ERROR, "cannot write the trace to '%s': %s; %s%s", wanted.text, error->text,
         has_other ? "it goes to " : "nothing is traced", has_other ? output->path.text : "");
  return has_other;
}

/* Opens the file if need be, and returns whether events can be written. A forked child gets a file
 * of its own with its first event. */
static bool is_writing(void) {
  if (!lt_settings()->trace)
    return false;
  if (trace.generation != lt_fork_generation()) {
    lt_output_close(&trace.output);
    clear_buffer();
    trace.json.needs_comma = false;
    trace.state = UNOPENED;
    trace.generation = lt_fork_generation();
  }
  if (trace.state == UNOPENED) {
    trace.process = (uint64_t)getpid();
    trace.flushed_at = lt_clock_now();
    sigset_t signals;
    lt_signals_block_handled(&signals);
    trace.state = open_file() ? WRITING : ENDED;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
  }
  return trace.state == WRITING;
}

void lt_trace_start(void) { is_writing(); }

uint64_t lt_trace_add_row(const struct lt_device *device) {
  char name[64];
  uint64_t row = FIRST_QUEUE_ROW + ++trace.rows;
  snprintf(name, sizeof name, "%s queue %" PRIu64, device->label, trace.rows);
  if (is_writing())
    add_name("thread_name", row, name);
  return row;
}

static uint64_t this_threads_row(void) {
  static _Thread_local uint64_t row, named_in_process;
  if (named_in_process != trace.process) {
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    row = (uint64_t)gettid();
    named_in_process = trace.process;
    add_name("thread_name", row, name);
  }
  return row;
}

static void add_shape(const char *key, const uint32_t *shape) {
  lt_json_open(&trace.json, key, '[');
  for (size_t i = 0; i < 3; i++)
    lt_json_number(&trace.json, NULL, shape[i]);
  lt_json_close(&trace.json, ']');
}

void lt_trace_add(uint64_t row, const struct lt_trace_event *event) {
  struct lt_json *json = &trace.json;
  if (!is_writing())
    return;
  open_event("X", event->name, row ? row : this_threads_row());
  lt_json_string(json, "cat", event->category);
  lt_json_decimal(json, "ts", event->began);
  lt_json_decimal(json, "dur", event->ended - event->began);
  lt_json_open(json, "args", '{');
  if (event->place && (event->place->file || event->place->code))
    lt_json_string(json, "where", lt_place_text(event->place, true).text);
  if (event->device)
    lt_json_string(json, "device", event->device->label);
  if (event->bytes)
    lt_json_number(json, "bytes", event->bytes);
  if (event->groups) {
    add_shape("groups", event->groups);
    add_shape("items", event->items);
  }
  if (event->is_unfinished)
    lt_json_bool(json, "unfinished", true);
  close_event();
  if (json->text.length > MAX_BUFFERED || event->ended > trace.flushed_at + MAX_BUFFERED_NS)
    flush();
}

void lt_trace_host(struct lt_trace_event event) {
  if (!lt_settings()->trace)
    return;
  event.ended = lt_clock_now();
  lt_statistics_lock();
  lt_trace_add(0, &event);
  lt_statistics_unlock();
}

void lt_trace_drop_partial_event(void) {
  struct lt_text *text = &trace.json.text;
  if (text->data)
    text->data[text->length = trace.whole] = 0;
  trace.json.needs_comma = true;
}

void lt_trace_finish(void) {
  if (trace.state != WRITING || trace.generation != lt_fork_generation())
    return;
  if (trace.output.is_stream)
    lt_text_add(&trace.json.text, "%s", ending);
  flush();
  if (trace.state == WRITING && !trace.output.is_stream)
    fprintf(stderr, "lighter: the trace is in %s\n", trace.output.path.text);
  trace.state = ENDED;
}
