#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "io/tables/text_table.hpp"
#include "tests/fuzz/dice.hpp"
#include "tests/fuzz/sample_deck.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {
namespace {

TEST(RoundTrip, AResolvedDeckHasTheValuesThatWereSet) {
  for (int seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    const std::string name = dice.awkward_text();
    const double length = dice.signed_real();
    const Index count = dice.below(Index{1} << 62);
    std::vector<double> times(seed == 0 ? 5000 : dice.between(1, 9));
    for (double& time : times) time = dice.real();
    const std::string resolved = read_deck(save("a.toml", "job = 'all'"),
                                           {"a.name=" + name, fmt::format("a.length={}", length),
                                            fmt::format("a.count={}", count),
                                            fmt::format("b.times={}", fmt::join(times, ","))})
                                     .resolved();
    const io::Deck deck = read_deck(save("b.toml", dice.saved(resolved)));
    EXPECT_EQ(deck.get<std::string>("a.name"), name);
    EXPECT_EQ(deck.get<double>("a.length"), length);
    EXPECT_EQ(deck.get<Index>("a.count"), count);
    EXPECT_EQ(deck.get<std::vector<double>>("b.times"), times);
  }
}

std::string as_cell(const std::string& text) {
  if (text.find_first_of(",;\"#\t ") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// A heading, and rows of three numbers with a text among them, in a random dialect.
struct RandomTable {
  Index text_column;
  std::vector<std::vector<double>> numbers;
  std::vector<std::string> texts;
  std::string lines;

  explicit RandomTable(Dice& dice) : text_column(dice.below(4)) {
    const std::string between = dice.one_of({",", ";", "\t", "  ", ", ", " ; "});
    const bool comma = between.find(',') == std::string::npos && dice.coin();
    const char exponent = dice.one_of({"e", "E", "D", "d"})[0];
    const auto add = [&](std::vector<std::string> cells, const std::string& text) {
      cells.insert(cells.begin() + text_column, as_cell(text));
      lines +=
          fmt::format("{}{}\n", fmt::join(cells, between), dice.one_of({"", "", " # a remark, 1"}));
    };
    lines =
        dice.one_of({"", "My table\n", "# 1 2 3\n", "2024 survey 7\n", "Made by: us, today\n\n"});
    add({"X", "\"y (mm)\"", "z"}, "Name");
    for (Index rows = dice.between(1, 5); rows > 0; --rows) {
      std::vector<std::string> cells;
      for (double& value : numbers.emplace_back(3)) {
        std::string& cell = cells.emplace_back(fmt::format("{:.17e}", value = dice.signed_real()));
        std::ranges::replace(cell, 'e', exponent);
        if (comma) std::ranges::replace(cell, '.', ',');
      }
      add(cells, texts.emplace_back(dice.awkward_text()));
    }
  }
};

TEST(RoundTrip, TablesInEveryDialect) {
  for (int seed = 0; seed < 400; ++seed) {
    Dice dice(seed);
    const RandomTable made(dice);
    SCOPED_TRACE(made.lines);
    io::TextTable table(save("table.csv", dice.saved(made.lines)));
    std::vector<std::string> heading{"X", "y (mm)", "z"};
    heading.insert(heading.begin() + made.text_column, "Name");
    ASSERT_EQ(table.headings().back().names, heading);
    for (std::size_t row = 0; row < made.texts.size(); ++row) {
      ASSERT_TRUE(table.next());
      ASSERT_EQ(table.text(made.text_column), made.texts[row]);
      for (Index i = 0; i < 3; ++i)
        ASSERT_EQ(table.real(i < made.text_column ? i : i + 1), made.numbers[row][i]);
    }
    ASSERT_FALSE(table.next());
  }
}

TEST(RoundTrip, LinesAcrossTheReadersBuffer) {
  // With lines of nine bytes, some buffer ends within the emoji, and one between CR and LF.
  for (const auto& [mark, bytes, count] :
       {std::tuple{"", std::string("aé😀\r\n"), Index{1100000}},
        {"\xff\xfe", std::string("a\0\xe9\0\x3d\xd8\0\xde\r\0\n\0", 12), 1000}}) {
    std::string text = mark;
    for (Index i = 0; i < count; ++i) text += bytes;
    const io::InputFile file(save("lines.txt", text));
    io::LineReader lines(file);
    while (const auto line = lines.next()) ASSERT_EQ(*line, "aé😀") << lines.number();
    EXPECT_EQ(lines.number(), count);
  }
}

}  // namespace
}  // namespace recko::fuzz
