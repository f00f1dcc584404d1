// What the chat page adds.
import "./chat-access.js";
import "./citations.js";
import "./composer.js";
import "./copy.js";
import "./elapsed.js";
import "./found.js";
import "./hand-over.js";
import "./live-answer.js";
import "./manage.js";
import "./model-picker.js";
import "./reword.js";
import "./scrolling.js";
import "./time-zone.js";
import "./transcript.js";
