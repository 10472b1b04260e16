#include "bundle/transcribe_data.h"

#include "base/progress.h"
#include "bundle/clip_file.h"
#include "data/sentences.h"
#include "table/table.h"

namespace jebena {

void TranscribeData(Recognizer& recognizer, const std::string& folder, const TranscriptTables& tables,
                    const std::string& language) {
  const std::vector<Clip> clips = ClipsOf(DataDir::Read(folder), folder);
  TableWriter<std::vector<std::string>> texts(tables.as_written), spoken(tables.spoken_form),
      languages(tables.languages);
  ClipFile file;
  Progress progress("utterances", std::ssize(clips));
  for (const Clip& clip : clips) {
    const Transcript transcript =
        InContext("utterance " + clip.id, [&] { return recognizer.Transcribe(file.Of(clip)); });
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
