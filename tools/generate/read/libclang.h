/* libclang, which is opened at run time so that its absence can be explained. */
#ifndef XOVER_GENERATE_LIBCLANG_H
#define XOVER_GENERATE_LIBCLANG_H

#include "tools/generate/text.h"

#include <clang-c/Index.h>

/* clang-format off */
#define FOR_EACH_CLANG_FUNCTION(X) \
    X(createIndex) X(disposeIndex) X(parseTranslationUnit2) X(disposeTranslationUnit) \
    X(getTranslationUnitCursor) X(getCString) X(disposeString) X(getFile) X(getFileName) \
    X(getFileContents) X(File_isEqual) X(getInclusions) X(getSkippedRanges) \
    X(disposeSourceRangeList) X(tokenize) X(disposeTokens) X(getTokenSpelling) X(getTokenLocation) X(getTokenKind) \
    X(getRange) X(getRangeStart) X(getRangeEnd) X(getLocationForOffset) X(getPresumedLocation) \
    X(getExpansionLocation) X(Location_isInSystemHeader) X(getNumDiagnostics) X(getDiagnostic) \
    X(disposeDiagnostic) X(getDiagnosticSeverity) X(getDiagnosticLocation) \
    X(getDiagnosticSpelling) X(visitChildren) X(getCursorSpelling) X(getCursorLocation) \
    X(getCursorExtent) X(getCursorType) X(getCursorResultType) X(getCursorReferenced) \
    X(getCursorDefinition) X(getCanonicalCursor) X(isCursorDefinition) X(equalCursors) \
    X(hashCursor) X(isExpression) X(isPreprocessing) X(getCursorPrettyPrinted) X(getCursorBinaryOperatorKind) \
    X(getCursorUnaryOperatorKind) X(Cursor_isNull) X(Cursor_getNumArguments) X(Cursor_getArgument) \
    X(Cursor_getVarDeclInitializer) X(Cursor_hasVarDeclGlobalStorage) X(Cursor_isBitField) \
    X(Cursor_getOffsetOfField) X(Cursor_isAnonymous) X(Cursor_isAnonymousRecordDecl) \
    X(Cursor_isVariadic) X(Cursor_hasVarDeclExternalStorage) \
    X(Cursor_Evaluate) X(EvalResult_getKind) X(EvalResult_getAsLongLong) \
    X(EvalResult_getAsDouble) X(EvalResult_dispose) X(getCanonicalType) X(getUnqualifiedType) \
    X(equalTypes) X(getTypeSpelling) X(getTypeDeclaration) X(getTypedefDeclUnderlyingType) \
    X(getPointeeType) X(getArrayElementType) X(getArraySize) X(getEnumDeclIntegerType) \
    X(getEnumConstantDeclValue) X(isConstQualifiedType) X(Type_getSizeOf) \
    X(Type_getAlignOf) X(Type_visitFields)
/* clang-format on */

extern struct libclang {
#define DECLARE_FUNCTION(name) __typeof__(clang_##name) *(name);
    FOR_EACH_CLANG_FUNCTION(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} clang;

void open_libclang(void);

struct cursors {
    CXCursor *at;
    size_t count;
};

struct cursors children_of(CXCursor cursor);
struct cursors expressions_in(CXCursor cursor); /* those of its children */
const char *string_of(CXString string);         /* disposes of it */
const char *name_of(CXCursor cursor);
struct place place_of_location(CXSourceLocation location);
struct place place_of(CXCursor cursor);
size_t offset_in_file(CXSourceLocation location, CXFile *file); /* `file` may be NULL */

#endif
