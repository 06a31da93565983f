"""Running jobs on threads or an executor, with progress and checkpoints. It knows nothing of networks."""

from fastboot._parallel.execution import Execution, batch_limit
from fastboot._parallel.jobs import Footprint, Span, batches
from fastboot._parallel.mpi import require_connected, tasks_of_srun
from fastboot._parallel.progress import OverallProgress, progress_display
from fastboot._parallel.threads import MAX_THREADS, thread_count
