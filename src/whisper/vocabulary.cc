#include "whisper/vocabulary.h"

#include "base/error.h"
#include "base/text.h"

namespace jebena {

// A byte that is a printable character of Latin-1 is spelled as that. The others, in order, are spelled as
// the characters from U+0100 on.
std::string BytesOfPiece(std::string_view piece) {
  static const std::map<int, char> kBytes = [] {
    std::map<int, char> bytes;
    for (int byte = 0, spare = 0x100; byte < 0x100; ++byte) {
      const bool prints = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      bytes[prints ? byte : spare++] = static_cast<char>(byte);
    }
    return bytes;
  }();
  std::string bytes;
  for (size_t i = 0; i < piece.size(); ++i) {
    int code = static_cast<unsigned char>(piece[i]);
    if (code >= 0x80)
      code = code >> 5 == 6 && ++i < piece.size() ? (code & 0x1F) << 6 | (piece[i] & 0x3F) : -1;
    if (!kBytes.contains(code)) Fail("the piece {} is not of a byte-level vocabulary", Excerpt(piece));
    bytes += kBytes.at(code);
  }
  return bytes;
}

WhisperVocabulary WhisperVocabulary::Of(const Json& generation, const Json& spellings, int size) {
  WhisperVocabulary v;
  v.end = generation["eos_token_id"].Int(1, size - 1);
  v.start = generation["decoder_start_token_id"].Int(0, size - 1);
  v.no_timestamps = generation["no_timestamps_token_id"].Int(1, size - 1);
  v.no_speech = v.no_timestamps - 1;
  v.never = generation["suppress_tokens"].Ints(0, size - 1);
  v.never_first = generation["begin_suppress_tokens"].Ints(0, size - 1);
  if (generation["is_multilingual"].Flag(!generation["lang_to_id"].is_absent())) {
    v.transcribe = generation["task_to_id"]["transcribe"].Int(0, size - 1);
    for (const auto& [name, token] : generation["lang_to_id"].Members()) {
      if (name.size() > 4) v.languages[name.substr(2, name.size() - 4)] = token.Int(0, size - 1);
    }
    if (v.languages.empty()) generation["lang_to_id"].Refuse("and should name the languages");
  }

  v.pieces.resize(v.end);
  for (const auto& [piece, token] : spellings.Members()) {
    if (token.Int(0, INT32_MAX) < v.end) v.pieces[token.Int(0, v.end)] = BytesOfPiece(piece);
  }
  return v;
}

int WhisperVocabulary::LanguageToken(const std::string& code) const {
  if (languages.empty() && code == "en") return -1;
  if (languages.empty()) Fail("the model knows only English, and not {}", Excerpt(code));
  if (languages.contains(code)) return languages.at(code);
  std::vector<std::string> codes;
  for (const auto& entry : languages) codes.push_back(entry.first);
  Fail("the model does not know the language {}; it has {}", Excerpt(code), Join(codes, " "));
}

}  // namespace jebena
