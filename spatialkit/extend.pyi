from .agents.methods.context import ChatMessages as ChatMessages, MethodContext as MethodContext
from .agents.methods.sandbox import run_python as run_python
from .core.agent import Baseline as Baseline
from .core.episode import Episode as Episode, Fact as Fact, Header as Header, Journal as Journal, Json as Json
from .core.errors import suggest as suggest
from .core.files import read_json_file as read_json_file
from .core.floors import (
    TRIAL_SEED as TRIAL_SEED,
    best_expected as best_expected,
    measured_floors as measured_floors,
)
from .core.headings import (
    HEADINGS as HEADINGS,
    RELATIVE as RELATIVE,
    VECTOR as VECTOR,
    from_local as from_local,
    quarter_turns as quarter_turns,
    to_local as to_local,
    turned as turned,
)
from .core.messages import (
    Conversation as Conversation,
    Image as Image,
    Message as Message,
    Pixels as Pixels,
    Reply as Reply,
    Request as Request,
    ToolDefinition as ToolDefinition,
    Usage as Usage,
)
from .core.options import (
    LevelledSettings as LevelledSettings,
    dial as dial,
    option as option,
    unchecked as unchecked,
)
from .core.parts import (
    UNREADABLE as UNREADABLE,
    Control as Control,
    Credit as Credit,
    Figures as Figures,
    Grid as Grid,
    HumanInput as HumanInput,
    Needs as Needs,
    Training as Training,
)
from .core.ranges import AMOUNT as AMOUNT, SHARE as SHARE
from .core.reading.answer import read_answer as read_answer
from .core.reading.json_data import (
    FACING_KEYS as FACING_KEYS,
    POSITION_KEYS as POSITION_KEYS,
    read_json as read_json,
    visit_entries as visit_entries,
)
from .core.reading.labels import ANSWER_LABEL as ANSWER_LABEL, final_answer as final_answer
from .core.reading.reasoning import without_reasoning as without_reasoning
from .core.reading.values import (
    name_key as name_key,
    one_of as one_of,
    read_heading as read_heading,
    read_numbers as read_numbers,
    read_pairs as read_pairs,
    read_point as read_point,
    words as words,
)
from .core.registry import suite_names as suite_names
from .core.replay import (
    Area as Area,
    Drawing as Drawing,
    Frame as Frame,
    Line as Line,
    Mark as Mark,
    Reading as Reading,
    rectangle as rectangle,
)
from .core.seeding import content_hash as content_hash, stream as stream
from .core.settings import Settings as Settings
from .core.suite import Play as Play, Rows as Rows, Suite as Suite
from .suites.rooms.questions.base import QuestionType as QuestionType
from .suites.tabletop.physics.pose import CM as CM, Pose as Pose
from .suites.tabletop.physics.shapes import box as box, cylinder as cylinder, sphere as sphere
from .suites.tabletop.task import TabletopTask as TabletopTask
from .suites.tabletop.tools import move_to as move_to
from .sweep.contract import check as check
from .training.planning import Planned as Planned, plan_episodes as plan_episodes
from .training.rollout import Rollout as Rollout, recorded_rollout as recorded_rollout
from .viz.figures.charts import Chart as Chart
from .viz.figures.kit import (
    bar_chart as bar_chart,
    labelled_means as labelled_means,
    line_chart as line_chart,
)
from .viz.figures.limits import labelled_limits as labelled_limits, limit_chart as limit_chart
from .viz.figures.selection import NoData as NoData, Selection as Selection
