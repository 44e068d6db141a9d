#include <nearside/io/walk.clh>

/* Initialises the marks and the tasks' owners, with one work-item for each vertex. */
__kernel void start_walk(WALK_PARAMETERS, uint source)
{
    const walk graph = WALK_ARGUMENTS;
    const uint vertex = get_global_id(0);
    if (vertex >= graph.round.vertices)
        return;
    const uint end = first_task_of(&graph, vertex + 1);
    for (uint task = first_task_of(&graph, vertex); task < end; task++)
        graph.owners[task] = vertex;
    const bool joining = graph.round.level == JOINING;
    graph.marks[vertex] = joining ? vertex : vertex == source ? 0 : UNREACHED;
    if (!joining && vertex == source)
        note_reached(&graph, vertex, 0);
}
