/* Jebena's C interface: open a bundle, and transcribe, align or stream audio with it.
 *
 * A call that returns an int gives 0, or -1 with the reason in jebena_error(). None aborts, prints, runs a
 * command or changes the process's settings. Text is UTF-8. Samples are one channel, from -1 to 1, at any
 * rate. A model may serve any number of threads at once, and a stream one at a time. Each call works on the
 * caller's thread alone. */
#ifndef JEBENA_H
#define JEBENA_H

#include <stddef.h> /* NOLINT(modernize-deprecated-headers) */

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions only add calls, and members at the end of JebenaResult. */
#define JEBENA_API_VERSION 1

/* NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming) */
typedef struct JebenaModel JebenaModel;
typedef struct JebenaStream JebenaStream;

typedef struct JebenaWord {
  const char* text;
  double start, end; /* In seconds. */
  double confidence; /* From 0 to 1. */
} JebenaWord;

typedef struct JebenaResult {
  const char* text;
  const JebenaWord* words;
  size_t word_count;
  const char* json;                /* As `jebena transcribe --format json` has it, with all that is known. */
  const struct JebenaResult* next; /* From a stream: the utterance after this one, or NULL. */
} JebenaResult;

/* That of the library, which must not be below the header's. */
int jebena_api_version(void);
/* Of this thread's last call that failed. */
const char* jebena_error(void);

/* `language` may be NULL. It is a code such as "nl": what Whisper is to hear, and the lower case in aligning.
 */
int jebena_open(const char* bundle, const char* language, JebenaModel** model);
/* Its streams and results stay valid. */
void jebena_close(JebenaModel* model);

int jebena_transcribe(JebenaModel* model, const float* samples, size_t count, int rate,
                      JebenaResult** result);
int jebena_transcribe_file(JebenaModel* model, const char* path, JebenaResult** result);
/* Gives the words of the text, as they are written, with their times. */
int jebena_align(JebenaModel* model, const float* samples, size_t count, int rate, const char* text,
                 JebenaResult** result);
int jebena_align_file(JebenaModel* model, const char* path, const char* text, JebenaResult** result);
/* With all that follow it. */
void jebena_free(JebenaResult* result);

/* A pause of so many seconds ends an utterance; 1 is usual. */
int jebena_stream_open(JebenaModel* model, int rate, double pause, JebenaStream** stream);
/* `ended` gets the utterances that have ended, or NULL if none has. */
int jebena_stream_feed(JebenaStream* stream, const float* samples, size_t count, JebenaResult** ended);
/* The words since then, which may still change. The text lasts until the stream's next call. */
int jebena_stream_partial(JebenaStream* stream, const char** text);
/* Ends the audio. After this, only jebena_stream_close succeeds. */
int jebena_stream_finish(JebenaStream* stream, JebenaResult** ended);
void jebena_stream_close(JebenaStream* stream);
/* NOLINTEND(modernize-use-using, modernize-redundant-void-arg, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
