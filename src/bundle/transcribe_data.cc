#include "bundle/transcribe_data.h"

#include <sys/mman.h>

#include <fstream>

#include "base/descriptor.h"
#include "base/progress.h"
#include "data/sentences.h"
#include "letters/clips.h"
#include "table/table.h"

namespace jebena {

void TranscribeData(Recognizer& recognizer, const std::string& folder, const TranscriptTables& tables,
                    const std::string& language) {
  const std::vector<Clip> clips = ClipsOf(DataDir::Read(folder), folder);
  TableWriter<std::vector<std::string>> texts(tables.as_written), spoken(tables.spoken_form),
      languages(tables.languages);
  // Segments and the output of commands become a file in memory.
  const FileDescriptor memory(memfd_create("utterance", MFD_CLOEXEC));
  if (!memory.is_open()) FailWithErrno("cannot make a file in memory");
  const std::string file = fmt::format("/proc/self/fd/{}", memory.number());
  ClipReader reader;
  Progress progress("utterances", std::ssize(clips));
  for (const Clip& clip : clips) {
    const Transcript transcript = InContext("utterance " + clip.id, [&] {
      std::ofstream stream(file, std::ios::binary);
      Writer out(stream.rdbuf(), true);
      Codec<Audio>::Write(out, reader.AudioOf(clip));
      if (!stream.flush()) FailWithErrno("cannot keep its audio in memory");
      return recognizer.Transcribe(file);
    });
    texts.Write(clip.id, SplitWords(transcript.Text()));
    spoken.Write(clip.id, SplitWords(SpokenForm(transcript.Text(), language)));
    languages.Write(clip.id, SplitWords(transcript.language));
    progress.Advance();
  }
  texts.Commit();
  spoken.Commit();
  languages.Commit();
  Log("Done {} utterances", clips.size());
}

}  // namespace jebena
