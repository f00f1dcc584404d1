"""The starters of the agents that a new install comes with. Staff can edit them like any others."""

FIRST_STARTERS = {
    "assistant": [
        "Help me write a short, friendly email.",
        "Explain something to me in plain words.",
        "Help me think through a decision.",
        "Help me plan my week. Ask me what you need to know.",
    ],
    "coordinator": [
        "Research a subject, and write me a one-page briefing with sources.",
        "Compare three products for our team, and recommend one.",
        "Turn the spreadsheet that I attach into a short report with a chart.",
    ],
    "researcher": [
        "Find the latest news on this subject:",
        "Check whether this claim is true, and show your sources:",
        "Sum up the web page at this address:",
    ],
    "writer": [
        "Turn these notes into a clear summary:",
        "Make this text shorter and plainer:",
        "Draft an announcement to the team from these points:",
    ],
    "analyst": [
        "Tell me what stands out in the spreadsheet that I attach.",
        "Chart the figures in the file that I attach, month by month.",
        "Find duplicates and gaps in the data that I attach, and give me a clean copy.",
    ],
}
