/* Reads types, and refuses those that some device lacks. */
#include "tools/generate/read/reader.h"

void *meaning_of(const struct list *bindings, CXCursor declaration)
{
    for (size_t i = bindings->count; i-- > 0;) {
        const struct binding *binding = bindings->items[i];
        if (clang.equalCursors(binding->declaration, declaration))
            return binding->meaning;
    }
    return NULL;
}

void bind(struct list *bindings, CXCursor declaration, void *meaning)
{
    list_add(bindings, NEW(struct binding, declaration, meaning));
}

static const struct {
    enum CXTypeKind kind;
    bool is_signed;
    const char *spelling;
} INTEGERS[] = {{CXType_Bool, false, "bool"},
                {CXType_Char_S, true, "char"},
                {CXType_Char_U, false, "char"},
                {CXType_SChar, true, "int8_t"},
                {CXType_UChar, false, "uint8_t"},
                {CXType_Short, true, "int16_t"},
                {CXType_UShort, false, "uint16_t"},
                {CXType_Int, true, "int32_t"},
                {CXType_UInt, false, "uint32_t"},
                {CXType_Long, true, "int64_t"},
                {CXType_ULong, false, "uint64_t"},
                {CXType_LongLong, true, "long long"},
                {CXType_ULongLong, false, "unsigned long long"}};

static struct type *number_type(enum type_kind kind, CXType type, const char *spelling)
{
    const size_t bytes = (size_t)clang.Type_getSizeOf(type);
    return NEW(struct type, .kind = kind, .alignment = bytes, .bytes = bytes, .spelling = spelling);
}

static struct type *read_integer(struct reader *reader, CXType type, struct place place)
{
    for (size_t i = 0; i < sizeof INTEGERS / sizeof *INTEGERS; i++) {
        if (INTEGERS[i].kind != type.kind)
            continue;
        struct type *integer = number_type(TYPE_INTEGER, type, INTEGERS[i].spelling);
        integer->is_signed = INTEGERS[i].is_signed;
        integer->most = integer->has_range = integer->is_bool = type.kind == CXType_Bool;
        reader->program->has_plain_char |= is_same(integer->spelling, "char");
        reader->program->is_char_signed |= type.kind == CXType_Char_S;
        return integer;
    }
    if (type.kind == CXType_FunctionProto || type.kind == CXType_FunctionNoProto)
        refuse(place, "devices have no pointers to functions; call the function by its name");
    refuse(place,
           "not every device has the type '%s'; use float, double, integers of up to 64 bits, or "
           "a struct of them",
           string_of(clang.getTypeSpelling(type)));
}

static struct type *read_enum(struct reader *reader, CXCursor declaration, struct place place)
{
    struct type *type = read_type(reader, clang.getEnumDeclIntegerType(declaration), place);
    const struct cursors constants = children_of(declaration);
    for (size_t i = 0; i < constants.count; i++) {
        if (constants.at[i].kind != CXCursor_EnumConstantDecl)
            continue;
        const int64_t value = clang.getEnumConstantDeclValue(constants.at[i]);
        type->least = !type->has_range || value < type->least ? value : type->least;
        type->most = !type->has_range || value > type->most ? value : type->most;
        type->has_range = true;
    }
    return type;
}

static enum CXVisitorResult add_field(CXCursor field, void *fields)
{
    bind(fields, field, NULL);
    return CXVisit_Continue;
}

static void read_member(struct reader *reader, struct type *whole, CXCursor field,
                        struct place place)
{
    const CXType written = clang.getCursorType(field);
    const bool is_anonymous = clang.Cursor_isAnonymousRecordDecl(clang.getTypeDeclaration(written));
    struct member *member =
        NEW(struct member, is_anonymous ? "" : name_of(field), read_type(reader, written, place),
            (size_t)clang.Cursor_getOffsetOfField(field) / 8, whole->members.count);
    if (clang.Cursor_isBitField(field))
        refuse(place, "OpenCL has no bit-fields, such as '%s'; use shifts and masks", member->name);
    if (!member->type->bytes)
        refuse(place, "the member '%s' needs a constant size", member->name);
    if (member->offset % member->type->alignment || whole->bytes % member->type->alignment)
        refuse(place, "devices cannot reach the misaligned member '%s'; do not pack its struct",
               member->name);
    if (member->type->alignment > whole->alignment)
        whole->alignment = member->type->alignment;
    list_add(&whole->members, member);
}

static const char *header_of(const struct unit *unit, CXCursor declaration)
{
    CXFile file;
    offset_in_file(clang.getCursorLocation(declaration), &file);
    FOR_EACH (struct inclusion, inclusion, unit->inclusions)
        if (clang.File_isEqual(inclusion->file, file))
            return inclusion->outermost;
    return NULL;
}

static struct type *read_struct(struct reader *reader, CXType record, struct place place)
{
    const CXCursor declaration = clang.getTypeDeclaration(record);
    struct type *type = meaning_of(&reader->structs, declaration);
    if (type)
        return type;
    const char *spelling = string_of(clang.getTypeSpelling(clang.getUnqualifiedType(record)));
    if (clang.Type_getSizeOf(record) <= 0)
        refuse(place, "'%s' has no members here; include its definition", spelling);
    type = NEW(struct type, .kind = TYPE_STRUCT, .bytes = (size_t)clang.Type_getSizeOf(record),
               .spelling = clang.Cursor_isAnonymous(declaration) ? NULL : spelling,
               .declared_alignment = (size_t)clang.Type_getAlignOf(record),
               .is_union = declaration.kind == CXCursor_UnionDecl,
               .header = header_of(reader->unit, declaration));
    bind(&reader->structs, declaration, type);
    struct list fields = {0};
    clang.Type_visitFields(record, add_field, &fields);
    FOR_EACH (struct binding, field, fields)
        read_member(reader, type, field->declaration, place);
    return type;
}

/* Callers know a struct of the kernels' own file by the names that the file gave it. */
static void note_aliases(const struct unit *unit, struct type *type, CXType written)
{
    for (CXCursor name; (name = clang.getTypeDeclaration(written)).kind == CXCursor_TypedefDecl;
         written = clang.getTypedefDeclUnderlyingType(name)) {
        bool is_known = header_of(unit, name) || is_same(name_of(name), type->spelling);
        FOR_EACH (const char, alias, type->aliases)
            is_known |= is_same(alias, name_of(name));
        if (!is_known)
            list_add(&type->aliases, name_of(name));
    }
}

static struct type *read_array(struct reader *reader, CXType written, struct place place)
{
    const CXType array = clang.getCanonicalType(written),
                 given = clang.getArrayElementType(written);
    struct type *element = read_type(
        reader, given.kind == CXType_Invalid ? clang.getArrayElementType(array) : given, place);
    const size_t count = array.kind == CXType_ConstantArray ? (size_t)clang.getArraySize(array) : 0;
    return NEW(struct type, .kind = TYPE_ARRAY, .alignment = element->alignment,
               .bytes = count * element->bytes, .target = element, .count = count);
}

struct type *read_type(struct reader *reader, CXType type, struct place place)
{
    const CXType canonical = clang.getCanonicalType(type);
    switch (canonical.kind) {
    case CXType_Void:
        return &void_type;
    case CXType_Float:
        return number_type(TYPE_FLOAT, canonical, "float");
    case CXType_Double:
        return number_type(TYPE_FLOAT, canonical, "double");
    case CXType_Enum:
        return read_enum(reader, clang.getTypeDeclaration(canonical), place);
    case CXType_Pointer:
        return pointer_to(read_type(reader, clang.getPointeeType(canonical), place));
    case CXType_ConstantArray:
    case CXType_VariableArray:
    case CXType_IncompleteArray:
        return read_array(reader, type, place);
    case CXType_Record: {
        struct type *record = read_struct(reader, canonical, place);
        if (record->spelling)
            note_aliases(reader->unit, record, type);
        return record;
    }
    default:
        return read_integer(reader, canonical, place);
    }
}

bool is_size_type(CXType type)
{
    const CXCursor name = clang.getTypeDeclaration(type);
    return name.kind == CXCursor_TypedefDecl &&
           (is_same(name_of(name), "size_t") ||
            is_size_type(clang.getTypedefDeclUnderlyingType(name)));
}
