#include "bundle/vosk.h"

#include "base/files.h"

namespace jebena {
namespace {

void CheckForVosk(const ChainParts& parts) {
  if (parts.cmvn.means || parts.cmvn.variances || parts.features.subtract_mean) {
    Fail(
        "{} needs its features normalised by speaker or utterance, which Vosk cannot do; train it with "
        "--feat.cmvn-opts \"--norm-means=false --norm-vars=false\"",
        parts.model);
  }
  if (parts.features.mel.frames.window_type == "periodic-hann") Fail("Vosk has no periodic Hann window");
  if (parts.search.lm_weight != ChainSearch::kLevelWeight || parts.search.word_penalty != 0)
    Warn("Vosk has weights of its own; the LM weight and the insertion penalty are not exported");
  if (!parts.ivectors) return;
  // Vosk sets only the files of its extractor.
  const OnlineIvectorOptions &own = *parts.ivectors, usual;
  if (own.normalize_extractor_input || own.posterior_scale != usual.posterior_scale) {
    Fail(
        "Vosk's i-vectors are always extracted with --posterior-scale={} and without online CMVN, and those "
        "of {} were not",
        usual.posterior_scale, parts.model);
  }
}

}  // namespace

void WriteVosk(const ChainParts& parts, BundleWriter& writer) {
  CheckForVosk(parts);
  parts.CopyFiles(writer);
  writer.Write(fmt::format("conf/{}.conf", parts.features.kind()),
               FormatOptions(parts.features.mel) + "--allow-downsample=true\n--allow-upsample=true\n");
  // Vosk ends an utterance at a run of these phones, and keeps them out of the i-vector.
  const std::string silence(Trim(ReadFile(parts.graph + "/phones/silence.csl")));
  const SearchOptions& beams = parts.search.beams;
  writer.Write(
      "conf/model.conf",
      fmt::format("--acoustic-scale={}\n--beam={}\n--lattice-beam={}\n--max-active={}\n--min-active={}\n"
                  "--frame-subsampling-factor={}\n--endpoint.silence-phones={}\n",
                  beams.acoustic_scale, beams.beam, beams.lattice_beam, beams.max_active, beams.min_active,
                  parts.search.frame_subsampling_factor, silence));
}

}  // namespace jebena
