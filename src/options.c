#include "options.h"

#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <sched.h>

enum { EXIT_USAGE = 2 };

enum key {
    KEY_KEEP = 256,
    KEY_PROFILE,
    KEY_HEAT,
    KEY_PASSES,
    KEY_SKIP_PASS,
    KEY_LIST_PASSES,
    KEY_SKIP_UNSUPPORTED,
    KEY_STRIP_UNNEEDED,
    KEY_KEEP_SECTION,
    KEY_KEEP_FILE_SYMBOLS,
    KEY_ONLY_KEEP_DEBUG,
    KEY_NO_EFFECT,
    KEY_STATS,
    KEY_REPORT,
    KEY_MAP,
    KEY_EMIT_RELOCS,
    KEY_PRINT_AFTER,
    KEY_VERIFY_EACH,
    KEY_NO_CHECK,
    KEY_LIMIT,
    KEY_BRANCH_REACH,
};

/* Name, key, argument, flags, help, group. */
static const struct argp_option table[] = {
    { nullptr, 0, nullptr, 0, "Files:", 1 },
    { "output", 'o', "OUTPUT", 0, "write to OUTPUT and leave the input alone", 0 },
    { "jobs", 'j', "N", 0, "keep at most N CPUs busy (default: all)", 0 },
    { "skip-unsupported", KEY_SKIP_UNSUPPORTED, nullptr, 0, "pass through a file that cannot be shrunk, and say why",
      0 },
    { "emit-relocs", KEY_EMIT_RELOCS, nullptr, 0, "keep the static relocations of a linked file, patched", 0 },
    { "preserve-dates", 'p', nullptr, 0, "give the output the input's dates", 0 },

    { nullptr, 0, nullptr, 0, "Shrinking:", 2 },
    { nullptr, 'O', "LEVEL", 0, "-Os: small, sparing hot code (default); -Oz: smallest", 0 },
    { "keep", KEY_KEEP, "GLOB", 0, "neither change nor remove matching functions", 0 },
    { "profile", KEY_PROFILE, "FILE", 0, "spare the code that FILE shows to be hot", 0 },
    { "heat", KEY_HEAT, "PERCENT", 0, "how much to spare hot code (default 100)", 0 },
    { "passes", KEY_PASSES, "A,B", 0, "run exactly these passes, in this order, or none", 0 },
    { "skip-pass", KEY_SKIP_PASS, "PASS", 0, "leave out a pass", 0 },
    { "list-passes", KEY_LIST_PASSES, nullptr, 0, "list the passes", 0 },

    { nullptr, 0, nullptr, 0, "Stripping, as strip does it:", 3 },
    { "strip-all", 's', nullptr, 0, "remove all symbols and debug information", 0 },
    { "strip-unneeded", KEY_STRIP_UNNEEDED, nullptr, OPTION_ALIAS, nullptr, 0 },
    { "strip-debug", 'g', nullptr, 0, "remove the debug information", 0 },
    { nullptr, 'S', nullptr, OPTION_ALIAS, nullptr, 0 },
    { nullptr, 'd', nullptr, OPTION_ALIAS, nullptr, 0 },
    { "discard-all", 'x', nullptr, 0, "remove local symbols and debug information", 0 },
    { "discard-locals", 'X', nullptr, 0, "remove the compiler's own labels", 0 },
    { "remove-section", 'R', "GLOB", 0, "remove matching sections that are not loaded", 0 },
    { "keep-section", KEY_KEEP_SECTION, "GLOB", 0, "keep matching sections", 0 },
    { "strip-symbol", 'N', "NAME", 0, "remove a symbol", 0 },
    { "keep-symbol", 'K', "NAME", 0, "keep a symbol", 0 },
    { "wildcard", 'w', nullptr, 0, "take each NAME as a pattern", 0 },
    { "keep-file-symbols", KEY_KEEP_FILE_SYMBOLS, nullptr, 0, "keep the symbols that name source files", 0 },
    { "only-keep-debug", KEY_ONLY_KEEP_DEBUG, nullptr, OPTION_HIDDEN, nullptr, 0 },
    { "enable-deterministic-archives", 'D', nullptr, OPTION_HIDDEN, nullptr, 0 },
    { "disable-deterministic-archives", 'U', nullptr, OPTION_HIDDEN, nullptr, 0 },
    { "merge-notes", 'M', nullptr, OPTION_HIDDEN, nullptr, 0 },
    { "no-merge-notes", KEY_NO_EFFECT, nullptr, OPTION_HIDDEN, nullptr, 0 },

    { nullptr, 0, nullptr, 0, "Seeing the result:", 4 },
    { "stats", KEY_STATS, nullptr, 0, "print what was saved, and what would save more", 0 },
    { "verbose", 'v', nullptr, OPTION_ALIAS, nullptr, 0 },
    { "report", KEY_REPORT, "FILE", 0, "write the details to FILE.html or FILE.json", 0 },
    { "map", KEY_MAP, "FILE", 0, "list the new and the old addresses in FILE", 0 },

    { nullptr, 0, nullptr, 0, "Finding a fault:", 5 },
    { "print-after", KEY_PRINT_AFTER, "PASS", 0, "print the code as PASS leaves it", 0 },
    { "verify-each", KEY_VERIFY_EACH, nullptr, 0, "check the code after each pass", 0 },
    { "no-check", KEY_NO_CHECK, nullptr, 0, "write the output without checking it", 0 },
    { "limit", KEY_LIMIT, "N", 0, "stop after N changes", 0 },
    { "branch-reach", KEY_BRANCH_REACH, "BYTES", OPTION_HIDDEN, nullptr, 0 },
    {},
};

struct parser {
    struct options options;
    const char *pass_list; /* What --passes gave. */
    vec(const struct pass *) skipped;
};

/* Under any name with "strip" in it, pleat stands in for strip. */
static bool is_strip()
{
    return strstr(program_invocation_short_name, "strip");
}

static void print_version(FILE *out, struct argp_state *)
{
    /* libtool strips libraries only with a program that mentions GNU strip. */
    fputs(is_strip() ? PACKAGE_STRING ", compatible with GNU strip\n" : PACKAGE_STRING "\n", out);
}

[[noreturn]] static void list_passes()
{
    for (const struct pass *pass = all_passes; pass->name; pass++)
        printf("%-12s%s\n", pass->name, pass->summary);
    exit(EXIT_SUCCESS);
}

static u64 parse_number(const struct argp_state *state, const char *text, u64 least, u64 most)
{
    char *end;
    errno = 0;
    u64 value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || value < least || value > most)
        argp_error(state, "'%s' is not a %snumber", text, least ? "positive " : "");
    return value;
}

static const struct pass *parse_pass(const struct argp_state *state, const char *name)
{
    const struct pass *pass = all_passes;
    while (pass->name && strcmp(pass->name, name) != 0)
        pass++;
    if (!pass->name)
        argp_error(state, "no pass is named '%s'; see --list-passes", name);
    return pass;
}

static void choose_passes(const struct argp_state *state, struct parser *parser)
{
    const char *list = parser->pass_list ? parser->pass_list : default_pipeline(parser->options.pipeline.smallest);
    if (strcmp(list, "none") == 0)
        return;
    for (char *rest = strdupa(list); rest;) {
        const struct pass *pass = parse_pass(state, strsep(&rest, ","));
        bool is_skipped = false;
        for_each(skipped, &parser->skipped)
            is_skipped |= *skipped == pass;
        if (!is_skipped)
            push(&parser->options.pipeline.passes, pass);
    }
}

static void finish(const struct argp_state *state, struct parser *parser)
{
    struct options *options = &parser->options;
    if (!options->inputs.count)
        argp_error(state, "no input file");
    if (options->inputs.count > 1 && (options->output || options->reports.count || options->map))
        argp_error(state, "-o, --report and --map take one input file");
    if (options->inputs.count > 1 && options->pipeline.profile)
        argp_error(state, "--profile takes one input file; run pleat once for each");
    choose_passes(state, parser);
    options->pipeline.counts_bytes = wants_report(options);

    struct stripping *strip = &options->strip;
    if (is_strip() && !strip->level && !strip->discards_labels && !strip->removed_symbols.count)
        strip->level = STRIP_UNNEEDED;
}

static error_t parse_strip_option(int key, char *argument, const struct argp_state *state, struct stripping *strip)
{
    switch (key) {
    case 's':
    case KEY_STRIP_UNNEEDED:
        strip->level = STRIP_UNNEEDED;
        return 0;
    case 'g':
    case 'S':
    case 'd':
        strip->level = STRIP_DEBUG;
        return 0;
    case 'x':
        strip->discards_locals = true;
        strip->level = MAX(strip->level, STRIP_DEBUG);
        return 0;
    case 'X':
        strip->discards_labels = true;
        return 0;
    case 'R':
        push(&strip->removed_sections, argument);
        return 0;
    case KEY_KEEP_SECTION:
        push(&strip->kept_sections, argument);
        return 0;
    case 'N':
        push(&strip->removed_symbols, argument);
        return 0;
    case 'K':
        push(&strip->kept_symbols, argument);
        return 0;
    case 'w':
        strip->has_wildcards = true;
        return 0;
    case KEY_KEEP_FILE_SYMBOLS:
        strip->keeps_file_symbols = true;
        return 0;
    case KEY_ONLY_KEEP_DEBUG:
        argp_error(state, "--only-keep-debug would describe the old code; run pleat, then objcopy --only-keep-debug");
        return EINVAL;
    case 'D':
    case 'U':
    case 'M':
    case KEY_NO_EFFECT:
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct parser *parser = state->input;
    struct options *options = &parser->options;
    switch (key) {
    case ARGP_KEY_ARG:
        push(&options->inputs, argument);
        return 0;
    case 'o':
        options->output = argument;
        return 0;
    case 'j':
        options->jobs = parse_number(state, argument, 1, UINT32_MAX);
        return 0;
    case KEY_SKIP_UNSUPPORTED:
        options->skip_unsupported = true;
        return 0;
    case 'p':
        options->keep_dates = true;
        return 0;
    case 'O':
        if (strcmp(argument, "s") != 0 && strcmp(argument, "z") != 0)
            argp_error(state, "there is no level -O%s; use -Os or -Oz", argument);
        options->pipeline.smallest = *argument == 'z';
        return 0;
    case KEY_KEEP:
        push(&options->keep, argument);
        return 0;
    case KEY_PROFILE:
        options->pipeline.profile = argument;
        return 0;
    case KEY_HEAT:
        options->pipeline.heat = (float)parse_number(state, argument, 0, UINT64_MAX) / 100;
        return 0;
    case KEY_PASSES:
        parser->pass_list = argument;
        return 0;
    case KEY_SKIP_PASS:
        push(&parser->skipped, parse_pass(state, argument));
        return 0;
    case KEY_LIST_PASSES:
        list_passes();
    case KEY_STATS:
    case 'v':
        options->stats = true;
        return 0;
    case KEY_REPORT:
        push(&options->reports, argument);
        return 0;
    case KEY_EMIT_RELOCS:
        options->emit_relocs = true;
        return 0;
    case KEY_MAP:
        options->map = argument;
        return 0;
    case KEY_PRINT_AFTER:
        options->pipeline.print_after = parse_pass(state, argument);
        return 0;
    case KEY_VERIFY_EACH:
        options->pipeline.verify_each = true;
        return 0;
    case KEY_NO_CHECK:
        options->no_check = true;
        return 0;
    case KEY_LIMIT:
        options->pipeline.limit = parse_number(state, argument, 0, UINT64_MAX);
        return 0;
    case KEY_BRANCH_REACH:
        options->branch_reach = parse_number(state, argument, 1, UINT64_MAX);
        return 0;
    case ARGP_KEY_END:
        finish(state, parser);
        return 0;
    default:
        return parse_strip_option(key, argument, state, &options->strip);
    }
}

static u32 available_cpus()
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

/* Build systems give their strip program no options of the user's, so those come from the environment. */
static string_vec collect_arguments(int argc, char **argv)
{
    string_vec arguments = {};
    push(&arguments, program_invocation_short_name);
    const char *flags = is_strip() ? getenv("PLEAT_STRIP_FLAGS") : nullptr;
    for (char *rest = flags ? strdup(flags) : nullptr, *word; (word = strsep(&rest, " \t\n"));)
        if (*word)
            push(&arguments, word);
    for (int i = 1; i < argc; i++)
        push(&arguments, argv[i]);
    push(&arguments, nullptr);
    return arguments;
}

struct options parse_options(int argc, char **argv)
{
    static const struct argp argp = {
        .options = table,
        .parser = parse_option,
        .args_doc = "FILE...\nFILE -o OUTPUT",
        .doc = "Make the machine code of ELF files smaller, in place unless -o is given."
               "\vLink programs and shared libraries with -Wl,--emit-relocs, and run pleat before strip. pleat-strip "
               "is pleat with --strip-all and --skip-unsupported as its defaults. See pleat(1).",
    };
    argp_err_exit_status = EXIT_USAGE;
    argp_program_version_hook = print_version;

    struct parser parser = { .options = { .jobs = available_cpus(),
                                          .skip_unsupported = is_strip(),
                                          .branch_reach = UINT64_MAX,
                                          .pipeline = { .heat = 1, .limit = UINT64_MAX } } };
    string_vec arguments = collect_arguments(argc, argv);
    argp_parse(&argp, arguments.count - 1, (char **)arguments.at, 0, nullptr, &parser);
    free(arguments.at);
    free(parser.skipped.at);
    return parser.options;
}
