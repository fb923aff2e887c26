/* Writes statements and functions. */
#include "tools/generate/write/code.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_UNROLLED_NODES = 6000
};

/* How many nodes it has with its loops written out, or more than the limit. */
static size_t unrolled_size(const struct node *node)
{
    size_t size = 1 + (node->kind == NODE_CALL ? unrolled_size(node->function->body) : 0);
    FOR_EACH (struct node, inner, node->parts)
        size += unrolled_size(inner);
    if (node->kind == NODE_LOOP || node->kind == NODE_DO)
        size = node->turns == SIZE_MAX ? SIZE_MAX : size * node->turns;
    return size > MAX_UNROLLED_NODES ? MAX_UNROLLED_NODES + 1 : size;
}

static void write_line(struct text *text, int indent, const char *line)
{
    text_add(text, "%*s%s\n", 4 * indent, "", line);
}

static void write_braced(struct writer *writer, struct text *text, const char *head,
                         const struct node *body, int indent)
{
    write_line(text, indent, formatted("%s {", head));
    write_statement(writer, text, body, indent + 1);
}

static void write_if(struct writer *writer, struct text *text, const struct node *node, int indent)
{
    for (const char *start = "if"; node->kind == NODE_IF; start = "} else if") {
        write_braced(writer, text,
                     formatted("%s (%s)", start, expression_text(writer, part(node, 0))),
                     part(node, 1), indent);
        node = part(node, 2);
        node = node->parts.count == 1 && part(node, 0)->kind == NODE_IF ? part(node, 0) : node;
    }
    if (node->parts.count)
        write_braced(writer, text, "} else", node, indent);
    write_line(text, indent, "}");
}

static bool is_unrolled(const struct node *loop)
{
    const struct node *body = part(loop, 2);
    return loop->kind == NODE_LOOP && loop->turns > 0 &&
           unrolled_size(loop) <= MAX_UNROLLED_NODES && is_pure(part(loop, 0)) &&
           !contains(body, NODE_LABEL) &&
           !(contains(body, NODE_CONTINUE) && contains(body, NODE_BREAK));
}

static bool is_long_loop(struct node *node, void *unused)
{
    (void)unused;
    return (node->kind == NODE_LOOP || node->kind == NODE_DO) && node->turns > 1 &&
           !is_unrolled(node);
}

bool has_long_loop(struct node *node)
{
    return search(node, is_long_loop, NULL);
}

/* With its inner loops written out, the loop over items is innermost, and can be vectorised. A
 * compiler's own unrolling comes too late for that. */
static void write_unrolled(struct writer *writer, struct text *text, const struct node *loop,
                           int indent)
{
    const char *test = formatted("if (!(%s)) break;", expression_text(writer, part(loop, 0)));
    const bool may_continue = contains(part(loop, 2), NODE_CONTINUE);
    struct text turn = {0};
    write_line(&turn, indent + 1, test);
    write_braced(writer, &turn, may_continue ? "do" : "", part(loop, 2), indent + 1);
    write_line(&turn, indent + 1, may_continue ? "} while (0);" : "}");
    write_statement(writer, &turn, part(loop, 1), indent + 1);
    write_line(text, indent, "for (;;) {");
    for (size_t i = 0; i < loop->turns; i++)
        text_add(text, "%s", turn.bytes);
    write_line(text, indent + 1, test);
    write_line(text, indent, "}");
}

static void write_loop(struct writer *writer, struct text *text, const struct node *node,
                       int indent)
{
    const char *test = expression_text(writer, part(node, 0));
    const char *step =
        part(node, 1)->kind == NODE_BLOCK ? "" : expression_text(writer, part(node, 1));
    if (writer->form == FORM_TRACED && node->is_bounded_by_data && !writer->kernel->inputs)
        test = formatted("tracer->touch(tracer, NULL, 0, 0), %s", test);
    write_braced(writer, text,
                 node->kind == NODE_DO ? "do" : formatted("for (; %s; %s)", test, step),
                 part(node, 2), indent);
    write_line(text, indent, node->kind == NODE_DO ? formatted("} while (%s);", test) : "}");
}

static const char *simple_text(struct writer *writer, const struct node *node)
{
    switch (node->kind) {
    case NODE_CASE:
        return part(node, 0) ? formatted("case %s:", expression_text(writer, part(node, 0)))
                             : "default:";
    case NODE_LABEL:
        return formatted("label%" PRId64 ":", node->integer);
    case NODE_GOTO:
        return formatted("goto label%" PRId64, node->integer);
    case NODE_BREAK:
        return "break";
    case NODE_CONTINUE:
        return "continue";
    case NODE_RETURN:
        return part(node, 0) ? formatted("return %s", stored_text(writer, part(node, 0),
                                                                  writer->function->returned))
                             : "return";
    default:
        return expression_text(writer, node);
    }
}

void write_statement(struct writer *writer, struct text *text, const struct node *node, int indent)
{
    /* For debuggers and profilers. Device source is hashed, and must not change as lines move. */
    if (!writer->is_for_device && node->kind != NODE_BLOCK && node->place.line)
        text_add(text, "#line %u %s\n", node->place.line, quoted(node->place.path));
    if (node->kind == NODE_BLOCK) {
        FOR_EACH (struct node, inner, node->parts)
            write_statement(writer, text, inner, indent);
    } else if (node->kind == NODE_IF) {
        write_if(writer, text, node, indent);
    } else if (is_inside(writer) && is_unrolled(node)) {
        write_unrolled(writer, text, node, indent);
    } else if (node->kind == NODE_LOOP || node->kind == NODE_DO) {
        write_loop(writer, text, node, indent);
    } else if (node->kind == NODE_SWITCH) {
        write_braced(writer, text, formatted("switch (%s)", expression_text(writer, part(node, 0))),
                     part(node, 1), indent);
        write_line(text, indent, "}");
    } else {
        write_line(text, indent, formatted("%s;", simple_text(writer, node)));
    }
}

const char *shared_text(struct writer *writer, bool has_types)
{
    const struct kernel *kernel = writer->kernel;
    struct text text = {0};
    bool has_planes = false;
    if (writer->form == FORM_HOST)
        return "";
    FOR_EACH (struct parameter, array, kernel->parameters) {
        if (has_rows(array))
            text_add(&text, ", %sarg_%s_stride", has_types ? "int64_t " : "", array->name);
        has_planes |= array->rank > array->row_rank + 1;
    }
    FOR_EACH (struct parameter, dimension, kernel->parameters)
        if (dimension->role == ROLE_DIMENSION && has_planes)
            text_add(&text, ", %sarg_%s", has_types ? "uint64_t " : "", dimension->name);
    if (kernel->may_fuse)
        text_add(&text, ", %sfuses", has_types ? "int " : "");
    if (writer->form == FORM_GATHERING || writer->form == FORM_GATHERED)
        text_add(&text, ", %sgathered, %sturns",
                 has_types ? formatted("uint%zu_t *", 8 * kernel->rows.gathered_bytes) : "",
                 has_types ? "int *" : "");
    if (writer->is_buffering)
        text_add(&text, ", %sown",
                 has_types ? formatted("%s *", type_text(writer, kernel->rows.aligned->type)) : "");
    if (writer->form == FORM_TRACED)
        text_add(&text, ", %stracer", has_types ? "xover_tracer *" : "");
    return text_string(&text);
}

/* With `lockstep`, that is its body, and it also takes a count. */
static const char *define(struct writer *writer, const struct function *function,
                          const char *lockstep)
{
    const char *name =
        formatted("xover_%s_%zu_%.*s", writer->kernel->name, writer->function_count++,
                  (int)identifier_length(function->name), function->name);
    const struct node *last = part(function->body, function->body->parts.count - 1);
    const struct function *caller = writer->function;
    struct text parameters = {0}, body = {0};
    for (size_t i = 0; i < (lockstep ? function->parameter_count : function->symbols.count); i++) {
        const struct symbol *symbol = function->symbols.items[i];
        if (!symbol->is_table)
            text_add(i < function->parameter_count ? &parameters : &body,
                     i < function->parameter_count ? ", %s" : "    %s;\n",
                     declaration_text(writer, stored_type(writer, symbol),
                                      variable_text(writer, symbol)));
    }
    text_add(&parameters, "%s%s", shared_text(writer, true), lockstep ? ", int64_t count" : "");
    writer->function = function;
    if (!lockstep)
        write_statement(writer, &body, function->body, 1);
    writer->function = caller;
    if (is_number(function->result) && (!last || last->kind != NODE_RETURN))
        text_add(&body, "    return 0;\n");
    const char *result =
        lockstep ? "bool" : type_text(writer, stored_type(writer, function->returned));
    text_add(&writer->functions, "XOVER_INLINE %s %s(%s)\n{\n%s%s}\n\n", result, name,
             parameters.length ? parameters.bytes + strlen(", ") : "void",
             lockstep ? lockstep : text_string(&body), writer->is_for_device ? "" : OWN_LINES "\n");
    return name;
}

const char *write_function(struct writer *writer, const struct function *function)
{
    return define(writer, function, NULL);
}

static const char *item_call(struct writer *writer, const char *lockstep)
{
    struct text arguments = {0};
    FOR_EACH (struct parameter, parameter, writer->kernel->parameters) {
        const struct type *type = stored_type(writer, parameter->symbol);
        text_add(&arguments, "%s%s%s", arguments.length ? ", " : "",
                 type->kind == TYPE_STRUCT ? "" : formatted("(%s)", type_text(writer, type)),
                 parameter->role == ROLE_INDEX ? formatted("%c", "xyz"[parameter->position])
                                               : formatted("arg_%s", parameter->name));
    }
    const char *name = define(writer, writer->kernel->item, lockstep);
    return formatted("%s(%s%s%s)", name, text_string(&arguments), shared_text(writer, false),
                     lockstep ? ", count" : "");
}

const char *write_item(struct writer *writer, enum form form)
{
    writer->form = form;
    return item_call(writer, NULL);
}

const char *write_lockstep(struct writer *writer)
{
    writer->form = FORM_INSIDE;
    const char *body = lockstep_body(writer);
    return body ? item_call(writer, body) : NULL;
}
