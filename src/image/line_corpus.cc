#include "image/line_corpus.h"

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"
#include "data/import_rows.h"
#include "data/sentences.h"
#include "image/pages.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

struct TextLine {
  std::string id, image, text, origin;
  // If the image is the scan of a whole page.
  std::shared_ptr<const Page> page = nullptr;
  const Page::Line* on_page = nullptr;
};

// The path from the corpus's folder, since pages often number their lines alike.
std::string IdOfImage(fs::path relative) {
  std::string id = Join(SplitWords(relative.replace_extension().generic_string()), "_");
  std::ranges::replace(id, '/', '-');
  return id;
}

bool HasImageEnding(const fs::path& path) {
  std::string ending = path.extension();
  for (char& c : ending) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return ending == ".png" || ending == ".jpg" || ending == ".jpeg" || ending == ".tif" || ending == ".tiff";
}

// A spreadsheet quotes a cell that has a quotation mark, and doubles the mark.
std::string Unquoted(std::string_view cell, bool always) {
  if (cell.size() < 2 || !cell.starts_with('"') || !cell.ends_with('"')) return std::string(cell);
  std::string text;
  for (size_t i = 1; i + 1 < cell.size(); ++i) {
    if (cell[i] == '"' && (cell[++i] != '"' || i + 1 == cell.size())) return std::string(cell);
    text += cell[i];
  }
  return always || text.find_first_of("\",") != text.npos ? text : std::string(cell);
}

std::vector<TextLine> ReadLineTable(const std::string& file) {
  const fs::path folder = fs::absolute(file).parent_path();
  std::vector<TextLine> lines;
  LineReader reader(file);
  for (std::string row; reader.Next(row);) {
    const std::vector<std::string> cells = Split(row, "\t");
    std::string path = Unquoted(Trim(cells[0]), true);
    const bool all_quoted = path.size() < Trim(cells[0]).size();
    if (!FileExists(folder / path)) std::ranges::replace(path, '\\', '/');
    const bool names_an_image = HasImageEnding(path) || FileExists(folder / path);
    // A title, or the columns' names.
    if (lines.empty() && !names_an_image && reader.line_number() <= 2 && path.find('.') == path.npos)
      continue;
    if (cells.size() > 2 || !names_an_image)
      Fail("{}: expected an image's path, one tab and its text, but found {}", reader.Place(), Excerpt(row));
    const std::string text = cells.size() == 2 ? Unquoted(Trim(cells[1]), all_quoted) : "";
    const fs::path image = (folder / path).lexically_normal();
    lines.push_back(
        {IdOfImage(fs::path(path).lexically_normal().relative_path()), image, text, reader.Place()});
  }
  return lines;
}

// a.gt.txt goes with a.png, and with OCRopus's a.bin.png or a.nrm.png.
std::vector<TextLine> ReadGroundTruths(const std::string& folder) {
  std::map<fs::path, std::vector<fs::path>> images;
  std::set<fs::path> truths;
  for (const fs::path& path : fs::recursive_directory_iterator(
           fs::absolute(folder), fs::directory_options::follow_directory_symlink)) {
    fs::path stem = fs::path(path).replace_extension();
    const std::string kind = stem.extension();
    if (kind == ".gt" || kind == ".bin" || kind == ".nrm") stem.replace_extension();
    if (path.filename().string().starts_with('.')) continue;
    if (HasImageEnding(path)) images[stem].push_back(path);
    if (kind == ".gt" && path.extension() == ".txt") truths.insert(stem);
  }
  std::vector<TextLine> lines;
  for (const fs::path& stem : truths) {
    const std::string truth = stem.string() + ".gt.txt";
    const auto found = images.extract(stem);
    if (!found) Fail("{} has no PNG, JPEG or TIFF image of the same name", truth);
    const fs::path image = std::ranges::min(found.mapped());
    std::string text;
    ForEachLine(truth, [&](const std::string& line) { text += line + " "; });
    lines.push_back({IdOfImage(image.lexically_relative(fs::absolute(folder))), image, text, truth});
  }
  if (!images.empty() && !lines.empty()) {
    Warn("{} images have no .gt.txt and are left out, such as {}", images.size(),
         images.begin()->second[0].string());
  }
  return lines;
}

// Transkribus keeps the XML in a folder beside the scans, and names in it may be those of another machine.
fs::path ScanOf(const fs::path& xml, std::string name) {
  std::ranges::replace(name, '\\', '/');
  const fs::path folder = xml.parent_path();
  for (const fs::path& start :
       {folder, folder.parent_path(), folder / "images", folder.parent_path() / "images"}) {
    for (const fs::path& path : {start / name, start / fs::path(name).filename()}) {
      if (HasImageEnding(path) && FileExists(path)) return path;
    }
    for (const char* ending : {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".PNG", ".JPG", ".TIF"}) {
      if (fs::path path = start / (xml.stem().string() + ending); FileExists(path)) return path;
    }
  }
  Fail("{} has no scan {} beside it or in the folder above; export the images too", xml.string(),
       Excerpt(name));
}

// A scan that is described in both formats counts once.
std::vector<TextLine> ReadPages(const std::string& folder) {
  std::set<fs::path> files, scans;
  for (const fs::path& path : fs::recursive_directory_iterator(
           fs::absolute(folder), fs::directory_options::follow_directory_symlink)) {
    if (imports::EndingOf(path) == ".xml" && !path.filename().string().starts_with('.')) files.insert(path);
  }
  std::vector<TextLine> lines;
  for (const fs::path& file : files) {
    const auto page = std::make_shared<const Page>(Page::Read(file).value_or(Page()));
    if (page->lines.empty()) continue;
    const fs::path scan = ScanOf(file, page->scan_name);
    if (!scans.insert(fs::canonical(scan)).second) continue;
    const std::string name = IdOfImage(file.lexically_relative(fs::absolute(folder)));
    for (int number = 0; const Page::Line& line : page->lines)
      lines.push_back({fmt::format("{}-{:03}", name, ++number), scan, line.text,
                       fmt::format("{}, line {}", file.string(), Excerpt(line.id)), page, &line});
  }
  return lines;
}

void CutOutOfPages(const std::string& folder, std::vector<TextLine>& lines) {
  std::string scan_file;
  Image scan;
  for (TextLine& line : lines) {
    if (!line.page) continue;
    if (std::exchange(scan_file, line.image) != line.image) scan = LoadImage(line.image);
    MakeFolder(folder);
    line.image = fs::absolute(folder) / (line.id + ".png");
    WriteFile(line.image,
              EncodePng(InContext(line.origin, [&] { return line.page->Cut(scan, *line.on_page); })));
  }
}

// "a01-000u" of "a01-000u-00".
std::string FormOf(const std::string& id) { return id.substr(0, id.rfind('-')); }

std::vector<TextLine> ReadIam(const std::string& folder, const std::string& list, bool skip_err) {
  constexpr int kFirstWord = 8;
  std::vector<TextLine> lines;
  LineReader reader(list);
  for (std::string row; reader.Next(row);) {
    if (row.starts_with('#')) continue;
    const std::vector<std::string> fields = SplitWords(row);
    if (fields.size() <= kFirstWord || (fields[1] != "ok" && fields[1] != "err"))
      Fail("{}: expected an id, ok or err, six numbers and the text, but found {}", reader.Place(),
           Excerpt(row));
    if (skip_err && fields[1] == "err") continue;
    const std::string& id = fields[0];
    std::string text = Join(std::vector(fields.begin() + kFirstWord, fields.end()), " ");
    std::ranges::replace(text, '|', ' ');
    const fs::path image =
        fs::absolute(folder) / "lines" / id.substr(0, id.find('-')) / FormOf(id) / (id + ".png");
    lines.push_back({id, image, text, reader.Place()});
  }
  return lines;
}

std::vector<TextLine> ReadLineSource(const std::string& source, bool skip_err) {
  if (!FileExists(source)) Fail("{} does not exist", source);
  for (const char* list : {"/lines.txt", "/ascii/lines.txt"}) {
    if (FileExists(source + list)) return ReadIam(source, source + list, skip_err);
  }
  if (skip_err) Fail("--skip-err is for IAM, and {} has no lines.txt", source);
  if (!fs::is_directory(source)) return ReadLineTable(source);
  std::vector<TextLine> lines = ReadGroundTruths(source);
  return lines.empty() ? ReadPages(source) : lines;
}

void KeepListed(const std::string& list, bool may_lack, std::vector<TextLine>& lines) {
  IdSet wanted;
  ForEachLine(list, [&](const std::string& line) { wanted.insert(SplitFirstWord(line).first); });
  std::erase_if(lines, [&](const TextLine& line) {
    return !wanted.contains(line.id) && !wanted.contains(FormOf(line.id));
  });
  for (const TextLine& line : lines) {
    wanted.erase(line.id);
    wanted.erase(FormOf(line.id));
  }
  if (!wanted.empty() && !may_lack)
    Fail("{} of the ids in {} are not in the corpus, such as '{}'", wanted.size(), list, *wanted.begin());
}

// Runs in the order of the ids, so that few pages have lines in two parts.
void KeepPart(const std::string& part, std::vector<TextLine>& lines) {
  if (part == "all") return;
  if (part != "train" && part != "dev" && part != "test")
    Fail("--part takes all, train, dev or test, not {}", Excerpt(part));
  if (lines.size() < 3) Fail("{} lines are too few to divide into three parts", lines.size());
  const auto tenth = std::max<ptrdiff_t>(std::ssize(lines) / 10, 1);
  const auto test = lines.end() - tenth, dev = test - tenth;
  lines = part == "train" ? std::vector(lines.begin(), dev)
          : part == "dev" ? std::vector(dev, test)
                          : std::vector(test, lines.end());
}

}  // namespace

void LineCorpusOptions::Register(Options& options) {
  options.Add("part", &part,
              "all; or train, dev or test: the first eight tenths by id, the ninth or the last");
  options.Add("ids", &ids, "Keep only the lines, or the IAM forms, that this file lists");
  options.Add("skip-err", &skip_err, "Leave out the lines that IAM marks err");
}

ImportedData ImportLines(const std::string& source, const LineCorpusOptions& options,
                         const std::string& cut_lines) {
  std::vector<TextLine> lines = ReadLineSource(source, options.skip_err);
  if (!options.ids.empty()) KeepListed(options.ids, options.skip_err, lines);
  if (lines.empty())
    Fail(
        "{} has no lines: no rows of a path and a text, no .gt.txt files, no PAGE or ALTO XML and no "
        "lines.txt",
        source);
  if (std::ranges::all_of(lines, [](const TextLine& line) { return Trim(line.text).empty(); }))
    Fail("none of the {} lines of {} has any text", lines.size(), source);
  std::ranges::stable_sort(lines, {}, &TextLine::id);
  KeepPart(options.part, lines);
  CutOutOfPages(cut_lines, lines);
  ImportedData result;
  for (const TextLine& line : lines) {
    InContext(line.origin, [&] {
      AddKeyedLine(result.data.files["images.scp"], line.id, line.image);
      AddKeyedLine(result.data.files["text"], line.id, TidyTranscript(line.text));
    });
    result.data.files["utt2spk"][line.id] = line.id;
    result.origins.emplace(line.id, line.origin);
  }
  return result;
}

bool HoldsLineImages(const std::string& source) {
  std::error_code failure;
  if (fs::is_regular_file(source, failure)) {
    // The first two may be a title and a header.
    LineReader reader(source);
    for (std::string row; reader.Next(row) && reader.line_number() <= 3;) {
      if (HasImageEnding(Unquoted(Trim(Split(row, "\t")[0]), true))) return true;
    }
    return false;
  }
  if (FileExists(source + "/images.scp")) return true;
  if (FileExists(source + "/wav.scp")) return false;
  if (FileExists(source + "/train.tsv")) return HoldsLineImages(source + "/train.tsv");
  if (FileExists(source + "/lines.txt") || FileExists(source + "/ascii/lines.txt"))
    return FileExists(source + "/lines");
  for (fs::recursive_directory_iterator file(source, failure), end; file != end; file.increment(failure)) {
    if (imports::HasAudioEnding(file->path())) return false;
    if (file->path().string().ends_with(".gt.txt")) return true;
    if (imports::EndingOf(file->path()) == ".xml" &&
        ReadFile(file->path()).find("TextLine") != std::string::npos)
      return true;
  }
  return false;
}

}  // namespace jebena
