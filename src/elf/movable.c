/* The files that we must refuse although they are sound ELF. */
#include "elf/file.h"
#include "support/diag.h"

/* Programs that keep addresses or checksums of their code where no relocation shows them. */
static const struct {
    const char *sections[7], *symbols[8], *cause;
} self_aware[] = {
    { { "*.gopclntab", ".go.buildinfo", ".note.go.buildid" },
      .cause = "holds Go code, whose runtime has its own tables of addresses" },
    { { ".modinfo", ".gnu.linkonce.this_module", "__ksymtab*", "__ex_table", ".altinstructions", ".orc_unwind*" },
      .cause = "is part of a kernel, which patches and indexes its own code" },
    { { ".llvm_stackmaps", ".llvm_faultmaps", ".dotnet_eh_table", ".svm_heap" },
      { "v8_Default_embedded_blob_code_", "_kDart*SnapshotInstructions", "stg_returnToStackTop", "caml_frametable",
        "mono_aot_file_info", "pdumper_load", "lisp_linkage_values" },
      .cause = "holds a language runtime that has its own tables of addresses" },
    { { ".memtag.globals.dynamic", ".part.end" },
      .cause = "has a table of addresses that only Android's loader reads" },
    { { ".signature", ".note.signature", ".sig_hash" },
      { "BORINGSSL_bcm_text_hash", "FIPS_signature" },
      .cause = "is signed, or checks a hash of its own code" },
};

static void require_unaware(const struct elf_file *elf)
{
    for (size_t i = 0; i < COUNT_OF(self_aware); i++)
        for_each(section, &elf->sections)
            if (matches_any(section->name, self_aware[i].sections))
                refuse("%s (%s); leave it as it is", self_aware[i].cause, section->name);
    for_each(symbol, &elf->symtab) {
        const char *name = symbol_name(&elf->symtab, symbol);
        for (size_t i = 0; i < COUNT_OF(self_aware) && symbol->st_shndx != SHN_UNDEF; i++)
            if (matches_any(name, self_aware[i].symbols))
                refuse("%s (%s); leave it as it is", self_aware[i].cause, name);
    }
}

static void require_known_tables(const struct elf_file *elf)
{
    for_each(section, &elf->sections) {
        bool is_android_packed = section->in.sh_type >= SHT_LOOS && has_prefix(section->name, ".rel");
        bool counts_calls = is_unlinked(elf) && strcmp(section->name, ".rel.llvm.call-graph-profile") == 0;
        if ((section->in.sh_type == SHT_REL && !counts_calls) || has_prefix(section->name, ".crel.") ||
            is_android_packed)
            refuse("the relocations in %s are neither RELA nor RELR; link with the default format", section->name);
        bool is_unique = section->role == SECTION_COPIED || section->role == SECTION_CODE || is_dropped(section);
        if (!is_unique && section != section_with_role(elf, section->role))
            refuse("has more than one %s section; let the linker merge them", section->name);
    }
}

static void require_evidence(const struct elf_file *elf)
{
    if (!elf->symtab.section)
        refuse("stripped; run pleat before strip, on a file linked with -Wl,--emit-relocs");
    bool has_code = false;
    for_each(section, &elf->sections) {
        if (section->role == SECTION_EVIDENCE && is_allocated(&elf->sections.at[section->in.sh_info]))
            return;
        has_code |= section->role == SECTION_CODE;
    }
    refuse(has_code ? "no relocations; link it with -Wl,--emit-relocs" : "holds no code; leave it as it is");
}

static void require_plain_loading(const struct elf_file *elf)
{
    const Elf64_Phdr *first = segment_of_type(elf, PT_LOAD), *previous = nullptr;
    for_each(segment, &elf->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_paddr - segment->p_vaddr != first->p_paddr - first->p_vaddr)
            refuse("a segment is stored at one address and runs at another; link without AT(), or leave it as it is");
        if (previous && segment->p_vaddr < previous->p_vaddr + previous->p_memsz)
            refuse("segments overlap or are out of order; link without overlays");
        previous = segment;
    }
}

/* A signature or a payload after the last section would be lost. */
static void require_nothing_appended(const struct elf_file *elf)
{
    u64 end = elf->header.e_shoff + elf->header.e_shnum * sizeof(Elf64_Shdr);
    for_each(section, &elf->sections)
        if (section->bytes && section != elf->externals)
            end = MAX(end, section->in.sh_offset + section->in.sh_size);
    for (; end < (u64)elf->status.st_size; end++)
        if (elf->image[end])
            refuse("has data appended to it; run pleat before signing or packing");
}

void require_movable(const struct elf_file *elf)
{
    require_unaware(elf);
    require_known_tables(elf);
    if (!is_unlinked(elf))
        require_evidence(elf);
    require_plain_loading(elf);
    require_nothing_appended(elf);
}
