/* Writes an item whose long loops are the same for its neighbours, so that they share those loops.
 *
 * Such a loop is run once for all lanes, with a loop over the lanes around each stretch of other
 * statements. That turns a chain of dependent additions into vectors of independent ones. */
#include "tools/generate/write/code.h"

enum {
    MAX_LANE_BYTES = 512
};

/* Statements that run one lane after another. */
struct stretch {
    struct list statements;
    size_t first_own; /* the number of the first variable that lasts only for this turn */
};

struct plan {
    const struct kernel *kernel;
    const struct symbol *index;
    bool *is_varying; /* by the symbols' numbers */
    struct list stretches;
    bool has_grown, has_stored, has_shared_loop, is_hopeless;
    struct writer *writer; /* NULL while planning */
    struct text text;
};

static bool is_own(const struct plan *plan, const struct symbol *symbol)
{
    return plan->is_varying[symbol->number] || (symbol->is_addressed && !symbol->is_table);
}

/* Whether it gives every lane the same, and so need run only once. */
static bool is_uniform(const struct plan *plan, const struct node *node)
{
    const struct region region =
        node->kind == NODE_TARGET ? part(node, 0)->type->region : (struct region){0};
    if (node->kind == NODE_CALL || node->kind >= NODE_BRACES || region.has_local ||
        (node->symbol && is_own(plan, node->symbol)) ||
        (node->kind == NODE_ASSIGN && !part(node, 0)->symbol))
        return node->kind == NODE_BLOCK && !node->parts.count;
    FOR_EACH (struct parameter, array, plan->kernel->parameters)
        if (array->is_written && region.arrays & bit_of(array))
            return false;
    FOR_EACH (struct node, inner, node->parts)
        if (!is_uniform(plan, inner))
            return false;
    return true;
}

static bool note_assignment(struct node *node, void *data)
{
    struct plan *plan = data;
    const struct node *whole =
        node->kind == NODE_ASSIGN || node->kind == NODE_CLEAR ? whole_of(part(node, 0)) : NULL;
    if (whole && whole->symbol) {
        plan->is_hopeless |= whole->symbol == plan->index;
        plan->has_grown |= !plan->is_varying[whole->symbol->number];
        plan->is_varying[whole->symbol->number] = true;
    }
    plan->has_stored |= whole && whole->kind == NODE_TARGET && part(whole, 0)->type->region.arrays;
    return false;
}

static void add_line(struct plan *plan, int indent, const char *format, const struct node *a,
                     const struct node *b)
{
    if (!plan->writer)
        return;
    const char *first = a ? expression_text(plan->writer, a) : "";
    text_add(&plan->text, "%*s", 4 * indent, "");
    text_add(&plan->text, format, first,
             b && b->kind != NODE_BLOCK ? expression_text(plan->writer, b) : "");
    text_add(&plan->text, "\n");
}

#define EACH_LANE "for (int64_t lane = 0; lane < count; lane++)"

static void end_stretch(struct plan *plan, struct stretch *stretch, int indent)
{
    if (!stretch->statements.count)
        return;
    add_line(plan, indent,
             plan->kernel->has_local_memory ? EACH_LANE " {" : "XOVER_INDEPENDENT " EACH_LANE " {",
             NULL, NULL);
    FOR_EACH (struct node, statement, stretch->statements)
        if (plan->writer)
            write_statement(plan->writer, &plan->text, statement, indent + 1);
    add_line(plan, indent, "}", NULL, NULL);
    list_add(&plan->stretches, copied(stretch, sizeof *stretch));
    stretch->statements = (struct list){0};
}

static void plan_block(struct plan *plan, const struct node *block, size_t first_own, int indent);

/* If the lanes disagree, it gives up. Until something is stored, the items can start again. */
static void plan_branches(struct plan *plan, struct node *node, size_t first_own, int indent)
{
    if (is_uniform(plan, part(node, 0))) {
        add_line(plan, indent, "if (%s) {", part(node, 0), NULL);
    } else {
        list_add(&plan->stretches, NEW(struct stretch, {node->parts.items, 1, 1}, SIZE_MAX));
        search(part(node, 0), note_assignment, plan);
        plan->is_hopeless |= plan->has_stored;
        add_line(plan, indent, "votes = 0;\n" EACH_LANE " votes += (%s);", part(node, 0), NULL);
        add_line(plan, indent, "if (votes && votes != count) return false;\nif (votes) {", NULL,
                 NULL);
    }
    plan_block(plan, part(node, 1), first_own, indent + 1);
    add_line(plan, indent, "} else {", NULL, NULL);
    plan_block(plan, part(node, 2), first_own, indent + 1);
    add_line(plan, indent, "}", NULL, NULL);
}

static void plan_block(struct plan *plan, const struct node *block, size_t first_own, int indent)
{
    struct stretch stretch = {.first_own = first_own};
    FOR_EACH (struct node, node, block->parts) {
        const bool is_shared_loop = node->kind == NODE_LOOP && has_long_loop(node) &&
                                    is_uniform(plan, part(node, 0)) &&
                                    is_uniform(plan, part(node, 1)) && !may_jump_out(part(node, 2));
        const bool is_shared_if = node->kind == NODE_IF &&
                                  (may_jump_out(node) || has_long_loop(node)) &&
                                  (!first_own || is_uniform(plan, part(node, 0)));
        if (!is_shared_loop && !is_shared_if && node->kind != NODE_RETURN &&
            !is_uniform(plan, node)) {
            plan->is_hopeless |= may_jump_out(node) || contains(node, NODE_LABEL);
            search(node, note_assignment, plan);
            list_add(&stretch.statements, node);
            continue;
        }
        end_stretch(plan, &stretch, indent);
        if (is_shared_loop) {
            plan->has_shared_loop = true;
            add_line(plan, indent, "for (; %s; %s) {", part(node, 0), part(node, 1));
            plan_block(plan, part(node, 2), (size_t)node->integer, indent + 1);
            add_line(plan, indent, "}", NULL, NULL);
        } else if (is_shared_if) {
            plan_branches(plan, node, first_own, indent);
        } else {
            add_line(plan, indent, node->kind == NODE_RETURN ? "return true;" : "%s;",
                     node->kind == NODE_RETURN ? NULL : node, NULL);
        }
    }
    end_stretch(plan, &stretch, indent);
}

static bool is_symbol(struct node *node, void *symbol)
{
    return node->symbol == symbol;
}

/* A variable that one stretch has to itself needs no copy for each lane. */
static bool is_kept_for_each_lane(const struct plan *plan, struct symbol *symbol)
{
    size_t uses = symbol->is_addressed;
    FOR_EACH (struct stretch, stretch, plan->stretches) {
        bool is_used = false;
        FOR_EACH (struct node, statement, stretch->statements)
            is_used = is_used || search(statement, is_symbol, symbol);
        uses += !is_used ? 0 : symbol->number < stretch->first_own ? 2 : 1;
    }
    return is_own(plan, symbol) && uses > 1;
}

static bool make_plan(struct plan *plan)
{
    const struct function *item = plan->kernel->item;
    const struct phrase *name = phrase_of(find_clause(&plan->kernel->clauses, CLAUSE_MAP), 1);
    plan->index = find_parameter(plan->kernel, name->text)->symbol;
    plan->is_varying[plan->index->number] = true;
    do {
        plan->has_grown = plan->has_stored = plan->has_shared_loop = false;
        plan->stretches.count = 0;
        plan_block(plan, item->body, 0, 1);
    } while (plan->has_grown);
    size_t bytes = 0;
    for (size_t i = 0; i < item->symbols.count; i++) {
        struct symbol *symbol = item->symbols.items[i];
        plan->is_hopeless |= i < item->parameter_count &&
                             (symbol == plan->index ? symbol->is_addressed : is_own(plan, symbol));
        bytes += is_kept_for_each_lane(plan, symbol) ? symbol->type->bytes : 0;
    }
    return plan->has_shared_loop && !plan->is_hopeless && bytes <= MAX_LANE_BYTES;
}

const char *lockstep_body(struct writer *writer)
{
    const struct kernel *kernel = writer->kernel;
    struct plan plan = {.kernel = kernel,
                        .is_varying = allocate(kernel->program.symbol_count, sizeof(bool))};
    if (kernel->combine || kernel->has_accumulate || kernel->is_ordered || !make_plan(&plan))
        return NULL;
    const char **names = allocate(kernel->program.symbol_count, sizeof *names);
    text_add(&plan.text, "    int64_t votes;\n");
    for (size_t i = kernel->item->parameter_count; i < kernel->item->symbols.count; i++) {
        struct symbol *symbol = kernel->item->symbols.items[i];
        const bool is_for_each = is_kept_for_each_lane(&plan, symbol);
        if (symbol->is_table)
            continue;
        const char *name = variable_text(writer, symbol);
        text_add(&plan.text, "    %s;\n",
                 declaration_text(writer, stored_type(writer, symbol),
                                  is_for_each ? formatted("%s[XOVER_MOST_LANES]", name) : name));
        names[symbol->number] = is_for_each ? formatted("%s[lane]", name) : name;
    }
    names[plan.index->number] =
        formatted("((%s)(%s + lane))", type_text(writer, stored_type(writer, plan.index)),
                  variable_text(writer, plan.index));
    writer->names = names;
    plan.writer = writer;
    plan_block(&plan, kernel->item->body, 0, 1);
    writer->names = NULL;
    return formatted("%s    return true;\n", text_string(&plan.text));
}
