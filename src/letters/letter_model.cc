#include "letters/letter_model.h"

#include "base/text.h"
#include "letters/line_list.h"
#include "matrix/matrix_io.h"
#include "table/codec.h"

namespace jebena {
namespace {

// Version 2 adds the direction, and version 3 has Whisper's files in place of the alphabet. Each is written
// only for a model that needs it.
constexpr int kVersion = 3;

}  // namespace

void LetterModel::SetOrder(LineOrder order) {
  if (order != LineOrder::kAsLabelled && !features.is_image()) Fail("only images have a direction");
  alphabet.SetOrder(order);
  features.image.mirror = order == LineOrder::kRightToLeft;
}

int LetterModel::LongestInput() const {
  for (const Component& component : network.components) {
    // Whisper's convolutions halve the frames before their positions are added.
    if (features.kind == "whisper" && component.type->name == std::string_view("PositionsComponent"))
      return 2 * component.settings.Int("frames");
  }
  return 0;
}

// From the difference of two lengths, in which what a network loses at the ends cancels.
double LetterModel::FrameSeconds() const {
  constexpr int kSeconds = 12;
  const auto frames = [&, graph = network.Shapes()](int seconds) {
    return OutputFrames(graph, features.FrameCount(seconds * features.sample_rate));
  };
  return 1.0 * kSeconds / std::max(frames(2 * kSeconds) - frames(kSeconds), 1);
}

void LetterModel::NeedFrameScores() const {
  if (whisper)
    Fail(
        "the model has Whisper's decoder, which scores no frames; give it to jebena export, and the bundle "
        "to jebena transcribe");
}

void LetterModel::Check() const {
  const int inputs = network.DimOf(Node::kInput, "input"), outputs = network.DimOf(Node::kOutput, "output");
  if (inputs < 0 || outputs < 0)
    Fail("the network needs an input named 'input' and an output named 'output'");
  const Graph graph = network.Shapes();
  if (features.is_image() != TakesImages(graph)) {
    Fail("{}", features.is_image() ? "a network for images needs a height-sum-layer"
                                   : "a network with a height-sum-layer needs --features=image");
  }
  const int least = LeastHeight(graph), height = features.image.height;
  if (height > 0 && height + 2 * features.image.pad < least)
    Fail("the network needs images {} pixels high, with their padding; raise --height or --pad", least);
  if (inputs != features.dim()) {
    Fail("the network takes {} inputs, but there are {} features; write NFEAT for that size", inputs,
         features.dim());
  }
  if (outputs != labels()) {
    Fail("the network has {} outputs, but there are {} labels; write NLABEL for that size", outputs,
         labels());
  }
  const int order = alphabet.is_asg() ? alphabet.size() : 0;
  if (transitions.rows() != order || transitions.cols() != order) {
    Fail("the transitions are {} by {}, and should be {} by {}", transitions.rows(), transitions.cols(),
         order, order);
  }
}

LetterModel LetterModel::Read(Reader& in) {
  if (!in.Accept("<LetterModel>")) {
    Fail("this is not a letter model, such as letter-init makes: it begins with {}", Excerpt(in.PeekToken()));
  }
  in.Expect("<Version>");
  const int version = in.Int();
  if (version < 1 || version > kVersion)
    Fail("the model has version {}, and this program reads up to version {}; use a newer Jebena", version,
         kVersion);
  LetterModel model;
  if (version == 3) {
    model.whisper = std::make_shared<WhisperSetup>(WhisperSetup::Read(in));
  } else {
    model.alphabet = Alphabet::Read(in);
  }
  model.features = FeatureSettings::Read(in);
  if (version == 2) {
    in.Expect("<Direction>");
    model.SetOrder(LineOrderNamed(in.Token()));
  }
  in.Expect("<Source>");
  model.source.format = in.Token();
  model.source.lines = ReadLineList(in);
  in.Expect("<Transitions>");
  model.transitions = ReadMatrix(in);
  model.network = Network::Read(in);
  in.Expect("</LetterModel>");
  model.Check();
  return model;
}

void LetterModel::Write(Writer& out) const {
  Check();
  const bool has_direction = alphabet.order() != LineOrder::kAsLabelled;
  out.Token("<LetterModel>").Token("<Version>").Int(whisper ? 3 : has_direction ? 2 : 1).Newline();
  whisper ? whisper->Write(out) : alphabet.Write(out);
  features.Write(out);
  if (has_direction) out.Token("<Direction>").Token(NameOf(alphabet.order()));
  WriteLineList(out.Token("<Source>").Token(source.format), source.lines);
  WriteMatrix(out.Token("<Transitions>"), transitions);
  network.Write(out);
  out.Token("</LetterModel>").Newline();
}

LetterModel ReadLetterModel(const std::string& name) { return ReadObject<LetterModel>(name); }

std::string Describe(const LetterModel& model) {
  std::string text = fmt::format(
      "alphabet: {}\nnum-labels: {}\nfeatures: {}\nfeature-dim: {}\nnum-parameters: {}\n{}:\n",
      model.whisper ? "Whisper's tokens, language " + model.whisper->language : model.alphabet.ToString(),
      model.labels(), model.features.ToString(), model.features.dim(), model.network.NumParameters(),
      model.source.format);
  for (const std::string& line : model.source.lines) {
    if (!line.empty() && !line.starts_with('#')) text += "  " + line + "\n";
  }
  return text;
}

}  // namespace jebena
