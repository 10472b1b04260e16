#include "base/files.h"
#include "base/program.h"
#include "data/dictionary.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Writes the input of prepare_lang.sh from a dictionary in CMUdict's form. Given the text files of "
      "data\n"
      "directories, keeps only their words, and lists those that it lacks in <dict-dir>/missing_words.txt.\n"
      "Usage: prepare-dict [options] <dictionary> <dict-dir> [<text>...]";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DictFolderOptions folder_options;
    bool upper_case = false, lower_case = false;
    std::string language;
    options.Add("upper-case", &upper_case, "Write the words' letters a to z as capitals");
    options.Add("lower-case", &lower_case, "Write the words as the spoken form of a text has them");
    options.Add("language", &language, "For that, a code such as tr");
    options.Add("unknown-phone", &folder_options.unknown_phone, "The pronunciation of <UNK>, such as SPN");
    options.Add("group-stress", &folder_options.group_stress, "Give AH0, AH1 and their like one tree");
    const auto args = options.Parse(2, Options::kUnlimited);
    Dictionary dictionary = ReadDictionary(args[0]);
    if (upper_case) dictionary = UpperCaseWords(dictionary);
    if (lower_case) dictionary = InSpokenForm(dictionary, language);
    const IdSet missing =
        args.size() > 2 ? RestrictDictionary(dictionary, {args.begin() + 2, args.end()}) : IdSet();
    WriteDictFolder(dictionary, args[1], folder_options);
    std::string list;
    for (const std::string& word : missing) list += word + "\n";
    WriteFile(args[1] + "/missing_words.txt", list);
    fmt::print("{} has {} words{}\n", args[1], dictionary.size(),
               missing.empty() ? "" : fmt::format("; {} more have no pronunciation", missing.size()));
  });
}
